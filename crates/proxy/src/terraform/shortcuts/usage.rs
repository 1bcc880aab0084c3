//! What a stack's files and its state use of its providers' schemas.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use hcl_edit::expr::{Expression, TraversalOperator};
use hcl_edit::structure::{Attribute, Block, Body};
use hcl_edit::visit::{self, Visit};
use setwise_model::{Form, SchemaRef, Value, ValueRef};
use tokio::process::Command;

use super::super::attachment::Attachments;
use super::super::outline;
use super::super::stack::Invocation;
use super::blocks::Blocks;
use crate::process::Janitor;

pub(super) struct Usage {
    /// Every word of the files, and every type in the state.
    pub(super) names: BTreeSet<String>,
    bodies: Vec<Body>,
    /// The words of the files that are in JSON, or cannot be parsed.
    unread_names: BTreeSet<String>,
    /// `None` for a stack that has none yet.
    state: Option<Value>,
}

impl Usage {
    pub(super) async fn read(
        engine: &Invocation,
        files: &[PathBuf],
        attachments: &Attachments,
        janitor: &Arc<Janitor>,
    ) -> Result<Self, &'static str> {
        let mut command = Command::new(&engine.executable);
        command.args(["state", "pull"]).env_remove("TF_CLI_ARGS");
        // With the providers attached, the engine does not take their checksums once more.
        let pulled = attachments
            .added_to(engine.surroundings.clone())
            .output(&mut command, janitor)
            .await
            .ok()
            .filter(|pulled| pulled.status.success());
        let state = String::from_utf8(pulled.ok_or("`state pull` has failed")?.stdout).ok();
        let texts = files.iter().map(|file| outline::text_of(file)).collect::<Result<Vec<_>, _>>();
        Self::of(&texts.map_err(|_| "a file cannot be read")?, &state.ok_or("the state cannot be read")?)
    }

    fn of(texts: &[String], state: &str) -> Result<Self, &'static str> {
        let state = if state.trim().is_empty() {
            None
        } else {
            Some(state.parse().map_err(|_| "the state cannot be read")?)
        };
        let mut usage =
            Self { names: BTreeSet::new(), bodies: Vec::new(), unread_names: BTreeSet::new(), state };
        if usage.state.as_ref().is_some_and(|state| state.view().get("resources").is_none()) {
            return Err("the state has a form that is not known");
        }
        for text in texts {
            // An escape can spell a type in a label or in JSON.
            if text.contains("\\u00") {
                return Err("a file has escapes");
            }
            let words = text.split(|letter: char| !letter.is_alphanumeric() && !matches!(letter, '_' | '-'));
            let words: BTreeSet<_> = words.collect();
            match hcl_edit::parser::parse_body(text) {
                Ok(body) => usage.bodies.push(body),
                Err(_) => usage.unread_names.extend(words.iter().map(|&word| word.to_owned())),
            }
            usage.names.extend(words.into_iter().map(str::to_owned));
        }
        let saved: Vec<_> =
            usage.saved().filter_map(|resource| Some(resource.get("type")?.as_str()?.to_owned())).collect();
        usage.names.extend(saved);
        Ok(usage)
    }

    fn saved(&self) -> impl Iterator<Item = ValueRef<'_>> {
        self.state.iter().filter_map(|state| state.view().get("resources")).flat_map(ValueRef::children)
    }

    fn resources(&self) -> impl Iterator<Item = (&str, &Block)> {
        let blocks = self.bodies.iter().flat_map(|body| body.get_blocks("resource"));
        blocks.filter_map(|block| Some((block.labels.first()?.as_str(), block)))
    }

    pub(super) fn resource_types(&self) -> impl Iterator<Item = &str> {
        self.resources().map(|(type_name, _)| type_name)
    }

    /// The blocks of a type that are in use, or why the others must be shown too.
    pub(super) fn blocks_of(&self, type_name: &str, schema: SchemaRef<'_>) -> Result<Blocks, &'static str> {
        if self.unread_names.contains(type_name) {
            return Err("a file that names the type is in JSON, or cannot be parsed");
        }
        let mut references = References { type_name, schema, is_inside: false, reach_blocks: false };
        self.bodies.iter().for_each(|body| references.visit_body(body));
        if references.reach_blocks {
            return Err("a reference goes to more than a top-level attribute");
        }
        let mut blocks = Blocks::default();
        for (_, resource) in self.resources().filter(|(name, _)| *name == type_name) {
            blocks.add_written(&resource.body);
        }
        let saved = self
            .saved()
            .filter(|resource| resource.get("type").and_then(ValueRef::as_str) == Some(type_name));
        for instance in saved.filter_map(|resource| resource.get("instances")).flat_map(ValueRef::children) {
            blocks.add_present(schema, instance.get("attributes").ok_or("the state has an old form")?);
        }
        Ok(blocks)
    }
}

/// Looks for an expression through which a value that has blocks could leave its resource. Its type would be another.
struct References<'r> {
    type_name: &'r str,
    schema: SchemaRef<'r>,
    /// Whether `self` is a resource of the type.
    is_inside: bool,
    reach_blocks: bool,
}

impl Visit for References<'_> {
    fn visit_block(&mut self, block: &Block) {
        if matches!(block.ident.as_str(), "import" | "moved" | "removed") && block.labels.is_empty() {
            return;
        }
        let was_inside = self.is_inside;
        if block.has_ident("resource") {
            self.is_inside = block.labels.first().is_some_and(|label| label.as_str() == self.type_name);
        }
        visit::visit_block(self, block);
        self.is_inside = was_inside;
    }

    fn visit_attr(&mut self, attribute: &Attribute) {
        match (attribute.key.as_str(), &attribute.value) {
            ("ignore_changes", Expression::Array(paths)) if self.is_inside => {
                let leads_inside = |path: &Expression| path.as_variable().is_none();
                self.reach_blocks |= paths.iter().any(leads_inside);
            }
            // These are addresses, and give no value.
            ("depends_on", _) => {}
            _ => visit::visit_attr(self, attribute),
        }
    }

    fn visit_expr(&mut self, expression: &Expression) {
        let (root, operators) = match expression {
            Expression::Traversal(traversal) => (&traversal.expr, &traversal.operators[..]),
            _ => (expression, &[][..]),
        };
        let Some(root) = root.as_variable() else { return visit::visit_expr(self, expression) };
        let mut names = vec![root.as_str()];
        for operator in operators {
            match operator.value() {
                TraversalOperator::GetAttr(name) => names.push(name.as_str()),
                other => self.visit_traversal_operator(other),
            }
        }
        let field = match names.strip_prefix(&["resource"]).unwrap_or(&names) {
            ["self", rest @ ..] if self.is_inside => rest.first(),
            [type_name, rest @ ..] if *type_name == self.type_name => rest.get(1),
            _ => return,
        };
        let is_attribute =
            field.and_then(|name| self.schema.field(name)).is_some_and(|field| field.form() != Form::Block);
        self.reach_blocks |= !is_attribute;
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::super::super::sample;
    use super::*;

    fn blocks_of(text: &str, state: &str) -> Result<Blocks, &'static str> {
        let site = sample::schema().resource_type("depot_site").unwrap();
        Usage::of(&[text.to_owned()], state)?.blocks_of("depot_site", site.declared.view())
    }

    #[rstest]
    #[case("output \"o\" { value = depot_site.a.tags }", true)]
    #[case("output \"o\" { value = depot_site.a[*].tags }", true)]
    #[case("output \"o\" { value = depot_site.a }", false)]
    #[case("output \"o\" { value = resource.depot_site.a[0] }", false)]
    #[case("output \"o\" { value = \"${jsonencode(depot_site.a.login)}\" }", false)]
    #[case("output \"o\" { value = var.x[length(depot_site.a)] }", false)]
    #[case("output \"o\" { value = [for one in depot_site.a : one.tags] }", false)]
    #[case("module \"m\" { depends_on = [depot_site.a] }", true)]
    #[case("module \"m\" { to = depot_site.a }", false)]
    #[case("moved {\n from = depot_site.a\n to = depot_site.b\n}", true)]
    #[case("import { to = depot_site.a }", true)]
    #[case("resource \"depot_site\" \"a\" {\n lifecycle { ignore_changes = [login] }\n}", true)]
    #[case("resource \"depot_site\" \"a\" {\n lifecycle { ignore_changes = [login[0].token] }\n}", false)]
    #[case(
        "resource \"depot_site\" \"a\" {\n lifecycle {\n postcondition { condition = self.login == [] }\n}\n}",
        false
    )]
    #[case("{\"resource\": {\"depot_site\": {}}}", false)]
    fn a_type_is_hollowed_only_if_no_block_can_leave_its_resource(
        #[case] text: &str,
        #[case] is_hollowed: bool,
    ) {
        assert_eq!(blocks_of(text, "").is_ok(), is_hollowed);
    }

    #[rstest]
    #[case("", "[]", false)]
    #[case("dynamic \"login\" { for_each = [] }", "[]", true)]
    #[case("", "[{}]", true)]
    fn a_block_is_used_by_the_files_or_by_the_state(
        #[case] body: &str,
        #[case] saved: &str,
        #[case] is_used: bool,
    ) {
        let state = format!(
            r#"{{"resources": [{{"type": "depot_site", "instances": [{{"attributes": {{"login": {saved}}}}}]}}]}}"#
        );
        let blocks = blocks_of(&format!("resource \"depot_site\" \"a\" {{\n{body}\n}}"), &state).unwrap();
        assert_eq!(blocks.get("login").is_some(), is_used);
    }
}
