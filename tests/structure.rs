//! Rules about the source tree that the compiler does not enforce.

mod support;

use std::path::Path;

use support::{files_below, project, read};

/// Each module may use only those before it.
const LAYERS: [&str; 19] = [
    "description",
    "dialect",
    "text",
    "sys",
    "memory",
    "number",
    "pattern",
    "bytecode",
    "chunk",
    "compiler",
    "backend",
    "object",
    "gc",
    "vm",
    "api",
    "stdlib",
    "capi",
    "door",
    "commands",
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

/// The lifetimes that a signature declares and gives out, but takes from no parameter.
fn invented_lifetimes(signature: &str) -> Vec<&str> {
    let Some((declared, rest)) = signature.split_once('(') else { return Vec::new() };
    let (parameters, result) = rest.rsplit_once("->").unwrap_or((rest, ""));
    let lifetimes = declared.split(['<', '>', ',', ' ', ':']).filter(|word| word.starts_with('\''));
    lifetimes.filter(|name| result.contains(name) && !parameters.contains(name)).collect()
}

#[test]
fn a_lifetime_from_nowhere_is_noticed() {
    assert_eq!(invented_lifetimes("bytes<'a, 'b>(self, other: &'b T) -> &'a [&'b u8]"), ["'a"]);
}

#[test]
fn no_safe_function_invents_a_lifetime() {
    let mut inventors = Vec::new();
    for file in files_below(&project("src"), &["rs"]) {
        let code = code_of(&file).replace("unsafe fn ", "");
        let signatures = code.split("fn ").skip(1).filter_map(|rest| rest.split(['{', ';']).next());
        let inventing = signatures.filter(|signature| !invented_lifetimes(signature).is_empty());
        inventors.extend(inventing.map(|signature| format!("{}: {signature}", file.display())));
    }
    assert!(inventors.is_empty(), "{inventors:#?}");
}

/// `downcast` opens a table with no `unsafe`, which only the layers that own the heap may do.
#[test]
fn only_the_heap_downcasts_objects() {
    let mut files = files_below(&project("src"), &["rs"]);
    files.retain(|file| {
        let owns_heap = ["object", "gc"].contains(&module_of(file).as_str());
        code_of(file).contains("downcast") && !owns_heap && !file.ends_with("vm/link.rs")
    });
    assert!(files.is_empty(), "{files:#?}");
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

#[test]
fn only_sys_is_compiled_by_system() {
    let mut files = files_below(&project("src"), &["rs"]);
    files.retain(|file| {
        let code = code_of(file);
        let conditions = ["(windows", "(unix", "target_os", "target_env"];
        conditions.iter().any(|it| code.contains(it)) && module_of(file) != "sys"
    });
    assert!(files.is_empty(), "{files:#?}");
}
