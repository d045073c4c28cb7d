//! Rules about the source tree that the compiler does not enforce.

mod support;

use std::path::Path;

use support::{files_below, project, read};

/// Each module may use only those before it.
const LAYERS: [&str; 15] = [
    "dialect", "text", "sys", "memory", "number", "pattern", "bytecode", "chunk", "compiler",
    "object", "gc", "vm", "api", "stdlib", "capi",
];

/// The first component of a path below `src`, without an extension.
fn module_of(file: &Path) -> String {
    let first = file.strip_prefix(project("src")).unwrap().components().next().unwrap();
    Path::new(&first).file_stem().unwrap().to_string_lossy().into_owned()
}

/// A file without its comments.
fn code_of(file: &Path) -> String {
    read(file).lines().filter(|line| !line.trim_start().starts_with("//")).collect()
}

/// The name that follows each `crate::`, or the first of each path in a `crate::{...}`.
fn modules_used_by(code: &str) -> Vec<&str> {
    fn first_name(path: &str) -> &str {
        path.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()
    }
    let mut modules = Vec::new();
    for path in code.split("crate::").skip(1) {
        modules.push(first_name(path));
        let mut depth = 0;
        for (offset, c) in path.char_indices() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            match (depth, c) {
                (0, _) => break,
                (1, '{' | ',') => modules.push(first_name(&path[offset + 1..])),
                _ => {}
            }
        }
    }
    modules.retain(|name| !name.is_empty());
    modules
}

#[test]
fn grouped_imports_are_read() {
    let code = "use crate::{vm::{a, b}, gc}; crate::text::c(d, e)";
    assert_eq!(modules_used_by(code), ["vm", "gc", "text"]);
}

#[test]
fn a_layer_uses_only_those_before_it() {
    let rank = |module: &str| LAYERS.iter().position(|layer| *layer == module);
    let mut violations = Vec::new();
    for file in files_below(&project("src"), &["rs"]) {
        let module = module_of(&file);
        // A layer's own tests may get their input from any other.
        if module == "lib" || module == "bin" || file.ends_with("tests.rs") {
            continue;
        }
        let own = rank(&module).unwrap_or_else(|| panic!("`{module}` is not a known layer"));
        for used in modules_used_by(&code_of(&file)) {
            if rank(used).is_some_and(|used| used > own) {
                violations.push(format!("{} uses {used}", file.display()));
            }
        }
    }
    assert!(violations.is_empty(), "{violations:#?}");
}

#[test]
fn only_dialect_and_capi_are_compiled_by_version() {
    let mut files = files_below(&project("src"), &["rs"]);
    files.retain(|file| {
        let code = code_of(file).replace(' ', "");
        let has_version_cfg = code.contains("feature=\"lua5") || code.contains("abi=\"5");
        has_version_cfg && !["dialect", "capi"].contains(&module_of(file).as_str())
    });
    assert!(files.is_empty(), "{files:#?}");
}
