//! Validates modules in process: `cargo run -p spirule-rules --example validate -- TARGET FILE...`.

use spirule_rules::{Rulebook, Selection, Validator};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let mut selection = Selection::default();
    selection.target = Some(arguments.next().ok_or("name a target, such as vulkan1.3")?.parse()?);
    let validator = Validator::new(&Rulebook::embedded(), &selection)?;
    for path in arguments {
        for diagnostic in validator.validate(&path, &std::fs::read(&path)?).diagnostics {
            println!("{path}: {}: {}", diagnostic.rule, diagnostic.message);
        }
    }
    Ok(())
}
