//! The headers, the Rust exports and the reference must agree on every signature and layout.

mod support;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use cbindgen::{Config, DocumentationStyle, ItemType, Language};
use rstest::rstest;
use support::library::PLAIN;
use support::{
    abi, compile, compiler, directive, files_below, headers, names_this_abi, project, read, run,
    scratch,
};

const VERSIONS: [&str; 5] = ["5.1", "5.2", "5.3", "5.4", "5.5"];

/// 5.2 declares two of its exports only for a host that asks for the older names.
const INCLUDES: &str = "#include <lua.h>\n#if LUA_VERSION_NUM == 502\n#define LUA_COMPAT_MODULE\n#endif\n\
    #include <lauxlib.h>\n#include <lualib.h>\n";

/// What the types of `src/capi` are in C.
const C_TYPES: &str = "
#define State lua_State *
#define Text const char *
#define Bytes const char *
#define CFunction lua_CFunction
#define ForeignContinuation lua_KFunction
#define Hook lua_Hook
#define WarningFunction lua_WarnFunction
#define AllocFunction lua_Alloc
#define Option(T) T
#define Out(T) T *
#define List(T) T const *
#if LUA_VERSION_NUM == 501
#define PushedText void
#else
#define PushedText const char *
#endif
#if LUA_VERSION_NUM < 503
#define lua_KContext int
#define lua_KFunction lua_CFunction
#define PushedType void
#define ArrayKey int
#else
#define PushedType int
#define ArrayKey lua_Integer
#endif
";

fn config() -> Config {
    let mut config = Config {
        language: Language::C,
        no_includes: true,
        usize_is_size_t: true,
        ..Config::default()
    };
    config.export.item_types = vec![ItemType::Functions];
    config.documentation = false;
    config
}

fn generate(config: Config, source: &str) -> String {
    let bindings =
        cbindgen::Builder::new().with_config(config).with_src(project(source)).generate();
    let mut text = Vec::new();
    bindings.expect("cbindgen can read the exports").write(&mut text);
    String::from_utf8(text).unwrap()
}

/// The C macro that stands for `cfg(key = "version")`.
fn macro_for(key: &str, version: &str) -> String {
    format!("{}_{}", key.to_uppercase(), version.replace('.', "_"))
}

/// The prototypes of the exports, each inside an `#if` for its ABIs.
fn derived_prototypes() -> String {
    let mut config = config();
    for version in VERSIONS {
        for key in ["abi", "since"] {
            config.defines.insert(format!("{key} = {version}"), macro_for(key, version));
        }
    }
    config.line_length = usize::MAX;
    generate(config, "src/capi/mod.rs")
}

/// Compiles `source` as C, with `flags`, and gives what the compiler prints.
fn compile_text(source: &str, flags: &[&str]) -> String {
    let directory = scratch();
    let file = directory.path().join("generated.c");
    fs::write(&file, source).unwrap();
    run(compile(&file).args(flags)).unwrap_or_else(|failure| panic!("{failure}"))
}

/// The words of `text` that are names in the API, such as `lua_gettop`.
fn api_names(text: &str) -> impl Iterator<Item = &str> {
    let is_api = |word: &&str| {
        ["lua_", "luaL_", "luaopen_", "perigee_"].iter().any(|prefix| word.starts_with(prefix))
    };
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(is_api)
}

fn exported_functions() -> BTreeSet<String> {
    let library = PLAIN.directory.join(format!("liblua{}.so.0", abi()));
    let listing = run(Command::new("nm").args(["-D", "--defined-only"]).arg(library)).unwrap();
    let functions = listing.lines().filter_map(|line| line.split_once(" T ")?.1.split('@').next());
    functions.map(String::from).collect()
}

#[test]
fn each_export_has_the_prototype_that_the_headers_declare() {
    let mut source = format!("{INCLUDES}#include <perigee.h>\n#include <stdint.h>\n{C_TYPES}");
    writeln!(source, "#define {}", macro_for("abi", abi())).unwrap();
    for version in VERSIONS.into_iter().filter(|&version| version <= abi()) {
        writeln!(source, "#define {}", macro_for("since", version)).unwrap();
    }
    let shim = read(&project("src/capi/variadic.c"));
    for line in derived_prototypes().lines() {
        let Some((result, name, parameters)) = split_prototype(line) else {
            writeln!(source, "{line}").unwrap();
            continue;
        };
        if api_names(&shim).any(|hidden| hidden == name) {
            continue;
        }
        // Generic types become the macros of `C_TYPES`.
        let [result, parameters] =
            [result, parameters].map(|text| text.replace('<', "(").replace('>', ")"));
        // Rust shares a buffer through cells, and leaves variable arguments to `variadic.c`.
        let parameters = parameters.replace("const struct luaL_Buffer", "luaL_Buffer");
        let more = match name {
            "lua_pushfstring" | "luaL_error" => ", ...",
            "lua_gc" if !parameters.contains("argument") => ", ...",
            "lua_pushvfstring" => ", va_list",
            _ => "",
        };
        // The name must be declared already, and a second declaration must match the first.
        writeln!(source, "enum {{ has_{name} = sizeof &{name} }};").unwrap();
        writeln!(source, "{result} ({name})({parameters}{more});").unwrap();
    }
    compile_text(&source, &["-fsyntax-only"]);
}

/// The result, name and parameters of a prototype.
fn split_prototype(line: &str) -> Option<(&str, &str, &str)> {
    let (head, parameters) = line.strip_suffix(");")?.split_once('(')?;
    let (result, name) = head.split_at(head.rfind([' ', '*'])? + 1);
    Some((result, name, parameters))
}

#[test]
fn the_library_exports_exactly_what_the_headers_declare() {
    let source = format!("{INCLUDES}#include <perigee.h>\n");
    let text = compile_text(&source, &["-E", "-P"]);
    let declarations =
        text.split(';').filter(|item| item.contains('(') && !item.contains("typedef"));
    let name_in = |item: &str| {
        let is_declared =
            |name: &&str| item.contains(&format!("({name})(")) || name.starts_with("perigee_");
        api_names(item).find(is_declared).map(String::from)
    };
    assert_eq!(exported_functions(), declarations.filter_map(name_in).collect());
}

/// The loader binds a function when it is first called, and logs that.
#[test]
fn every_export_is_called_by_a_c_test() {
    let mut uncalled = exported_functions();
    let suites = ["tests/api", "tests/guards"].map(project);
    for case in suites.iter().flat_map(|suite| files_below(suite, &["c"])) {
        let text = read(&case);
        if !directive(&text, "contract-abi:").is_none_or(names_this_abi)
            || !directive(&text, "contract-systems:").is_none_or(support::target::is_among)
        {
            continue;
        }
        let directory = scratch();
        let (program, log) = (directory.path().join("case"), directory.path().join("log"));
        let mut command = compile(&case);
        command.args(directive(&text, "contract-cflags:").unwrap_or_default().split_whitespace());
        command.args(["-std=gnu11", "-w", "-D_GNU_SOURCE", "-fplt", "-Wl,-z,lazy", "-I"]);
        PLAIN.link_host(command.arg(project("tests/contract/support")), &program).unwrap();
        let mut command = support::under_test(&program);
        command.current_dir(&directory).env("LD_DEBUG", "bindings").env("LD_DEBUG_OUTPUT", &log);
        run(command.env_remove("LD_BIND_NOW")).unwrap();

        let from_program = format!("binding file {} ", program.display());
        for file in fs::read_dir(&directory).unwrap() {
            let text = read(&file.unwrap().path());
            for line in text.lines().filter(|line| line.contains(&from_program)) {
                api_names(line).for_each(|name| _ = uncalled.remove(name));
            }
        }
    }
    assert!(uncalled.is_empty(), "no C test calls {uncalled:?}");
}

#[test]
fn rust_lays_out_the_shared_structs_as_c_does() {
    use lua::door::{lua_Debug, luaL_Buffer, luaL_Reg};
    let mut source = INCLUDES.to_owned();
    macro_rules! check {
        ($type:ident: $($field:ident)*) => {
            let (name, size) = (stringify!($type), size_of::<$type>());
            writeln!(source, "_Static_assert(sizeof({name}) == {size}, \"\");").unwrap();
            $(let (field, offset) = (stringify!($field), std::mem::offset_of!($type, $field));
            writeln!(source, "_Static_assert(offsetof({name}, {field}) == {offset}, \"\");").unwrap();)*
        };
    }
    check!(luaL_Reg: name func);
    check!(lua_Debug: event name namewhat what source currentline linedefined lastlinedefined nups short_src i_ci);
    #[cfg(since = "5.4")]
    check!(lua_Debug: srclen ftransfer ntransfer);
    #[cfg(since = "5.5")]
    check!(lua_Debug: extraargs);
    #[cfg(not(abi = "5.1"))]
    check!(lua_Debug: nparams isvararg istailcall);
    #[cfg(not(abi = "5.1"))]
    check!(luaL_Buffer: b size n L);
    #[cfg(abi = "5.1")]
    check!(luaL_Buffer: p lvl L buffer);
    compile_text(&source, &["-std=c11", "-fsyntax-only"]);
}

#[rstest]
fn each_header_compiles_alone(
    #[values("lua.h", "lauxlib.h", "lualib.h", "luaconf.h", "perigee.h")] header: &str,
    #[values("c", "c++")] language: &str,
) {
    let flags =
        ["-pedantic", "-fsyntax-only", "-include", "stddef.h", "-include", header, "-x", language];
    run(compiler(language == "c++").args(flags).arg("/dev/null")).unwrap();
}

/// With `PERIGEE_TEST_UPDATE` set, it writes the file instead.
#[test]
fn perigee_h_is_what_cbindgen_derives() {
    let mut config = config();
    config.header = Some("/* Perigee's additions to the Lua API. cbindgen writes this file from src/capi/perigee.rs. */".into());
    config.include_guard = Some("perigee_h".into());
    config.includes = vec!["lua.h".into()];
    config.cpp_compat = true;
    config.documentation = true;
    config.documentation_style = DocumentationStyle::C;
    let derived = generate(config, "src/capi/perigee.rs").replace("State L", "lua_State *L");
    let derived = derived.replace("\"lua.h\"", "<lua.h>");
    let file = project("include/perigee.h");
    if env::var_os("PERIGEE_TEST_UPDATE").is_some() {
        fs::write(&file, &derived).unwrap();
    }
    assert_eq!(read(&file), derived);
}

/// Every item that bindgen finds in the headers in `directory`: signatures without the names of
/// their parameters, constants with their values, and the sizes and offsets of structs.
fn items_in(directory: &Path, preamble: &str) -> BTreeSet<String> {
    let bindings = bindgen::builder()
        .header_contents("all.h", &format!("{preamble}{INCLUDES}"))
        .clang_arg(format!("-I{}", directory.display()))
        .allowlist_item("lua.*|LUA.*")
        .generate_comments(false)
        .disable_header_comment()
        .formatter(bindgen::Formatter::None)
        .generate()
        .expect("bindgen can read the headers");
    let without_parameter_names = |item: &str| {
        let tokens: Vec<&str> = item.split_whitespace().collect();
        let is_name = |index: usize| {
            tokens.get(index + 1) == Some(&":") && item.contains(" fn ") && !item.contains("struct")
        };
        let kept = tokens.iter().enumerate().map(|(index, token)| match is_name(index) {
            true if token.starts_with('(') => "(",
            true => "",
            false => token,
        });
        kept.collect::<String>()
    };
    // The semicolon in an array type ends no item.
    let text = (0..=9).fold(bindings.to_string(), |text, digit| {
        text.replace(&format!("; {digit}"), &format!("* {digit}"))
    });
    text.split([';', '{', '}']).map(without_parameter_names).collect()
}

/// Debian's, except for 5.5, which Debian 12 does not have.
fn reference_headers() -> PathBuf {
    if abi() != "5.5" {
        return format!("/usr/include/lua{}", abi()).into();
    }
    let prefix = run(&mut Command::new(project("tests/wider/reference-5.5.sh"))).unwrap();
    Path::new(prefix.trim_end()).join("include")
}

#[test]
#[ignore = "needs libclang and the reference's headers"]
fn our_headers_declare_what_the_reference_does() {
    // The references for 5.4 and 5.5 are earlier releases.
    let names_the_release =
        |item: &&String| ["RELEASE", "LUA_COPYRIGHT"].iter().any(|name| item.contains(name));
    let ours = items_in(&headers(), "");
    // 5.5.1 aligns a buffer more strictly than 5.5.0. The size and the offsets are the same.
    let later_fix = "#include <luaconf.h>\n#undef LUAI_MAXALIGN\n\
        #define LUAI_MAXALIGN long double u; void *s; long long l\n";
    let reference = items_in(&reference_headers(), if abi() == "5.5" { later_fix } else { "" });
    assert!(reference.len() > 200, "bindgen found only {} items", reference.len());
    let missing: Vec<_> =
        reference.difference(&ours).filter(|item| !names_the_release(item)).collect();
    assert!(missing.is_empty(), "{missing:#?}");
}
