use setwise_model::Schemas;

/// What the reader of a tool's file needs to know, beside the file.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Context<'s> {
    pub(crate) schemas: &'s Schemas,
    /// Whether to read the values of the resources that a plan leaves alone.
    pub(crate) keeps_unchanged: bool,
}
