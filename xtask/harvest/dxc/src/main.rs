//! `dxc SOURCE ENTRY PROFILE OUTPUT [FLAG…]` compiles HLSL to SPIR-V with the `libdxcompiler.so` beside it.

use std::error::Error;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = env::args().skip(1).collect();
    let [source, entry, profile, output, flags @ ..] = &args[..] else {
        return Err("usage: dxc SOURCE ENTRY PROFILE OUTPUT [FLAG…]".into());
    };
    let dxc = hassle_rs::Dxc::new(Some(env::current_exe()?.with_file_name("libdxcompiler.so")))?;
    let (compiler, library) = (dxc.create_compiler()?, dxc.create_library()?);
    // The blob only points into the text.
    let text = fs::read_to_string(source)?;
    let blob = library.create_blob_with_encoding_from_str(&text)?;
    let flags: Vec<&str> = flags.iter().map(String::as_str).chain(["-spirv"]).collect();
    match compiler.compile(&blob, source, entry, profile, &flags, None, &[]) {
        Ok(result) => Ok(fs::write(output, result.get_result()?.to_vec::<u8>())?),
        Err((result, _)) => Err(library.get_blob_as_string(&result.get_error_buffer()?.into())?.into()),
    }
}
