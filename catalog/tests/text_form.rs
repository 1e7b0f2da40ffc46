//! The text form reads back what it wrote, and says where it cannot.

use spirule_catalog::{Catalog, Document, EditionSet};

const DEMO: &str = "\
document Demo vulkan format 1
edition a 2020-01-31 https://example.org/a
edition b - https://example.org/b
edition c - https://example.org/c
edition d - https://example.org/d

@ Widget: Round #https://example.org/other#{id}
Demo-01 00000001 N a..b,d..
  on OpDemo
  require true
Demo-01 00000002 U c
alias Demo-h000001
Demo-02 00000003 D a..

entry Op OpDemo 7 b.. since=1.3 until=1.5 capabilities=A,B extensions=SPV_X
enable A a.. version V1
enable A a.. feature S f V1 E
enable A a.. property S m v
retired Demo-03
";

#[test]
fn reads_back_what_it_wrote() {
    let document = Document::parse(DEMO).unwrap();
    let wording = &document.sentences[0].wordings[0];
    assert_eq!(wording.editions, EditionSet(0b1011));
    assert_eq!(wording.anchor, "https://example.org/other#Demo-01");
    assert_eq!(wording.derived.as_deref(), Some("on OpDemo\nrequire true"));
    assert_eq!(document.to_string(), DEMO);
}

#[test]
fn a_windows_checkout_reads_the_same() {
    let windows = format!("\u{feff}{}", DEMO.replace('\n', "\r\n"));
    assert_eq!(Document::parse(&windows), Document::parse(DEMO));
}

#[test]
fn errors_name_the_file_and_line() {
    let error = |text: String| Catalog::from_files([("Demo.txt", text)]).unwrap_err().to_string();
    assert_eq!(error(DEMO.replace("U c", "U z")), "Demo.txt: line 11: `z` is no edition");
    assert!(error(DEMO.replace("format 1", "format 2")).contains("this is format 2"));
    assert!(error(String::new()).starts_with("Demo.txt: line 1: expected"));
}
