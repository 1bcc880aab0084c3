//! JSON pointers, as RFC 6901 defines them.

use std::borrow::Cow;

use super::{Kind, ValueRef};

/// A key as it stands between the slashes of a JSON pointer.
pub fn pointer_token(key: &str) -> Cow<'_, str> {
    if key.bytes().any(|byte| byte == b'~' || byte == b'/') {
        Cow::Owned(key.replace('~', "~0").replace('/', "~1"))
    } else {
        Cow::Borrowed(key)
    }
}

impl ValueRef<'_> {
    /// Follows a JSON pointer (RFC 6901).
    pub fn pointer(self, pointer: &str) -> Option<Self> {
        if pointer.is_empty() {
            return Some(self);
        }
        let mut value = self;
        for token in pointer.strip_prefix('/')?.split('/') {
            value = match value.kind() {
                Kind::Array => value.at(token.parse().ok()?)?,
                _ => value.get(&token.replace("~1", "/").replace("~0", "~"))?,
            };
        }
        Some(value)
    }
}
