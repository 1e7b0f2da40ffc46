//! Which files are found, in which forms they are read, and that none is lost.

#[cfg(unix)]
use std::os::unix::fs::symlink;

use crate::operations::token;
use crate::support::*;

fn within(folder: &Folder, here: &str, line: &str) -> Output {
    run(program(BINARY).current_dir(folder.path(here)).args(line.split_whitespace()), b"")
}

fn found(folder: &Folder, here: &str, flags: &str) -> String {
    each(&within(folder, here, &format!("validate --format json {flags}")).json()["modules"], "name")
        .join(" ")
        .replace('\\', "/")
}

/// As PowerShell's `>` saves it.
fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
#[cfg(unix)]
fn a_folder_gives_every_binary_whatever_its_name() {
    let (folder, binary) = (Folder::new(), assembled(VALID));
    let swapped: Vec<_> = binary.chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    for name in ["s/a.SPV", "s/b.spirv", "s/c.bin", "s/d", "s/.git/lfs/0a"] {
        folder.write(name, &binary);
    }
    folder.write("s/e.frag", swapped);
    folder.write("s/f.SpvAsm", read(VALID));
    folder.write("s/g.Spv", "cut off");
    folder.write("s/texture.bin", "not a module");
    folder.write("s/empty", "");
    symlink("..", folder.path("s/up")).unwrap();
    assert_eq!(found(&folder, "", "s"), "s/a.SPV s/b.spirv s/c.bin s/d s/e.frag s/f.SpvAsm s/g.Spv");
    assert_has(&within(&folder, "", "validate s").stderr, "\"s/up\" is a link to a folder");
}

#[test]
fn exclusions_come_from_flags_and_the_project_file() {
    let folder = Folder::new();
    for name in ["a.spv", "a.tmp.spv", "old/b.spv", "lib/old/c.spv", "lib/vendor/d.spv"] {
        folder.write(&format!("s/{name}"), assembled(VALID));
    }
    assert_eq!(found(&folder, "", "s --exclude *.tmp.spv --exclude old/"), "s/a.spv s/lib/vendor/d.spv");
    assert_eq!(found(&folder, "", "./s --exclude s/lib/** --exclude old/*"), "./s/a.spv ./s/a.tmp.spv");
    folder.write("spirule.toml", "exclude = ['vendor', '/s/old', 's/*.tmp.spv']");
    assert_eq!(found(&folder, "", "s"), "s/a.spv s/lib/old/c.spv");
    assert_eq!(found(&folder, "s", ". old/b.spv"), "./a.spv ./lib/old/c.spv old/b.spv");
    assert_has(&within(&folder, "", "impact 1.6r2 1.6r3 s").stdout, "0 of 2");
    assert_eq!(
        ["*", "["].map(|glob| within(&folder, "", &format!("validate s --exclude {glob}")).code),
        [2, 2]
    );
}

#[test]
#[cfg(unix)]
fn an_unreadable_file_is_in_every_format() {
    let folder = Folder::new();
    folder.write("s/a.spv", assembled(VALID));
    symlink("nowhere", folder.path("s/broken.spv")).unwrap();
    let service = Service::start("");
    for (format, mark) in [
        ("text", "1 file could not be read"),
        ("json", r#""unreadable":[{"name":"s/broken.spv""#),
        ("sarif", r#""executionSuccessful":false"#),
        ("junit", r#"<testcase name="s/broken.spv""#),
        ("junit", r#"<error message="cannot read"#),
        ("junit", r#"tests="2" skipped="0" failures="0" errors="1""#),
        ("github", "::error file=s/broken.spv::cannot read"),
    ] {
        for server in [String::new(), format!("--server {}", service.url(""))] {
            let output = within(&folder, "", &format!("validate --format {format} s {server}"));
            assert_eq!(output.code, 2);
            assert_has(&output.stdout, mark);
        }
    }
}

/// A module in each form of hex text. spirv-val reads the first five.
pub fn hex_forms(path: &str) -> [String; 9] {
    let bytes = assembled(path);
    let words: Vec<_> = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let of_words = |spell: fn(&u32) -> String| words.iter().map(spell).collect::<String>();
    let of_bytes = |spell: fn(&u8) -> String| bytes.iter().map(spell).collect::<String>();
    let list = of_words(|word| format!("{word:#010x},\r\n"));
    [
        list.clone(),
        of_words(|word| format!("x{word:X} ")),
        of_words(|word| format!("{word:08x} ")),
        of_bytes(|byte| format!("{byte:#x}, ")),
        of_bytes(|byte| format!("{byte:02x}")),
        format!("\t// 1116.6.0\n{list}"),
        format!("{{{list}}}"),
        format!(
            "#pragma once\nconst uint32_t a[] = {{ /* {{ */ {} }};",
            of_words(|word| format!("{word:#x}u,"))
        ),
        format!("int b[] = {{1}};\nchar a[] = {{{}}};\nint a_len = 8;", of_bytes(|byte| format!("{byte}, "))),
    ]
}

#[test]
fn hex_text_is_the_module_that_it_spells() {
    let expected = piped("validate -", assembled(INVALID)).stdout;
    for text in hex_forms(INVALID) {
        assert_eq!(piped("validate -", &text).stdout, expected, "{text}");
        assert_eq!(piped("validate -", utf16(&text)).stdout, expected, "{text}");
    }
    let [list, .., array, _, _] = hex_forms(VALID);
    for (text, cause) in [
        (array.repeat(2), "a second module"),
        (array.replace('}', ""), "no closing brace"),
        (list.replacen("\n0x0", "\n0xg", 1), "line 2: `0xg"),
        (list + "0x100000000", "not a 32-bit number"),
    ] {
        let output = piped("validate -", text);
        assert_eq!(output.code, 1);
        assert_has(&output.stdout, cause);
    }
}

#[test]
fn utf16_reads_as_utf8_does() {
    let (clean, windows) = (Folder::new(), Folder::new());
    let files = [
        ("a.spvasm", read(INVALID)),
        ("house.rules", read("examples/project/house.rules")),
        ("profile.json", read("examples/project/profile.json")),
        ("baseline.json", r#"{"accepted": []}"#.into()),
        (
            "spirule.toml",
            "rules = ['house.rules']\nprofile = 'profile.json'\nbaseline = 'baseline.json'".into(),
        ),
        ("job.json", r#"{"timeout_ms": 0}"#.into()),
    ];
    for (name, text) in &files {
        clean.write(name, text);
        windows.write(name, utf16(text));
    }
    for (line, mark) in
        [("validate a.spvasm", "ACME-NoFloat64"), ("run a.spvasm --job job.json", "timeout_ms must")]
    {
        let [clean, windows] =
            [&clean, &windows].map(|folder| within(folder, "", line)).map(|it| it.stdout + &it.stderr);
        assert_has(&clean, mark);
        assert_eq!(windows, clean);
    }

    let log = format!("building\nerror: [ {BROKEN_RULE} ] wrong\n");
    assert_has(&piped("explain", utf16(&log)).stdout, &format!("{BROKEN_RULE} ("));
    assert_eq!(piped("explain", log.replace('\n', "\r")).stdout, piped("explain", &log).stdout);
    let first = token(&clean.path("tokens"), "");
    let file = windows.write("tokens", utf16(&read(&clean.path("tokens"))));
    let explain = |secret: &str| {
        let header = [("authorization", &*format!("Bearer {secret}"))];
        Service::start(&format!("--tokens {file}")).post_with("/v1/explain", &header, utf16(&log)).text
    };
    assert_has(&explain(&first), BROKEN_RULE);
    for secret in [token(&file, ""), first] {
        assert_has(&explain(&secret), BROKEN_RULE);
    }
}

#[test]
#[cfg(unix)]
fn no_command_writes_over_its_input() {
    let folder = Folder::new();
    let (text, binary) = (folder.write("out.spv", read(VALID)), folder.write("a.spv", assembled(VALID)));
    symlink("a.spv", folder.path("soft")).unwrap();
    std::fs::hard_link(&binary, folder.path("hard")).unwrap();
    for line in [
        "as out.spv",
        "as out.spv -o ./out.spv",
        "dis a.spv -o a.spv",
        "dis a.spv -o soft",
        "dis hard -o a.spv",
        "token ci --tokens out.spv",
        "validate a.spv --baseline a.spv --update-baseline",
    ] {
        assert_eq!(within(&folder, "", line).code, 2, "{line}");
    }
    let redirected = run(program("sh").args(["-c", "\"$0\" dis -o \"$1\" < \"$1\"", BINARY, &binary]), b"");
    assert_has(&redirected.stderr, "is the input too");
    assert_eq!((read(&text), std::fs::read(&binary).unwrap()), (read(VALID), assembled(VALID)));
    assert_eq!(
        ["dis a.spv -o out.spv", "dis a.spv -o /dev/null"].map(|line| within(&folder, "", line).code),
        [0, 0]
    );
}

#[test]
#[cfg_attr(windows, ignore = "needs a colon in a file's name")]
fn no_name_or_string_becomes_a_ci_command() {
    let folder = Folder::new();
    let names = ["::error::x.spv", "  ::warning::##vso[task.complete]y.spv", "z\n::notice::z.spv"];
    for name in names {
        folder.write(name, read("tests/cases/first/nonuniform-workgroup-1.6r3.spvasm"));
    }
    let string = "%s = OpString \"a\n::error::b\n \t::error::##[error]c\"\n%void =";
    folder.write("strings.spv", assembled(&folder.write("a.txt", read(INVALID).replace("%void =", string))));
    for (command, paths) in [("impact 1.6r2 1.6r3", &names[..]), ("dis", &names), ("dis", &["strings.spv"])] {
        let output =
            run(program(BINARY).current_dir(folder.path("")).args(command.split(' ')).args(paths), b"");
        let text = output.stdout + &output.stderr;
        assert!(text.contains("::") && !text.contains("##[") && !text.contains("##vso["), "{text}");
        assert!(!text.lines().any(|line| line.trim_start().starts_with("::")), "{text}");
    }
    let again = folder.write("again.txt", within(&folder, "", "dis --raw-id strings.spv").stdout);
    assert_eq!(assembled(&again), std::fs::read(folder.path("strings.spv")).unwrap());
}

#[test]
fn a_wildcard_that_the_shell_left_alone_is_expanded() {
    let folder = Folder::new();
    for (name, source) in [("a.spv", VALID), ("b[1].spv", INVALID), ("below/c.spv", VALID), ("d.bin", VALID)]
    {
        folder.write(name, assembled(source));
    }
    let names = |pattern: &str| {
        let report = within(&folder, "", &format!("validate --format json {pattern}")).json();
        each(&report["modules"], "name").join(" ").replace('\\', "/")
    };
    assert_eq!(["*.spv", "b[1].sp?", "*/*.spv"].map(names), ["a.spv b[1].spv", "b[1].spv", "below/c.spv"]);
    assert_eq!(within(&folder, "", "validate *.absent").code, 2);
}
