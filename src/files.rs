//! Reading inputs and writing results.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Read, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use same_file::Handle;
use spirule_rules::limits::MODULE_BYTES;

pub(crate) fn is_stdio(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Reads a file, or standard input for `-`. An endless one ends just past the size of the largest module.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    let limit = MODULE_BYTES as u64 + 1;
    let read = || {
        let mut bytes = Vec::new();
        if is_stdio(path) {
            io::stdin().take(limit).read_to_end(&mut bytes)?;
        } else {
            let file = File::open(path)?;
            bytes.reserve(file.metadata()?.len().min(limit) as usize + 1);
            file.take(limit).read_to_end(&mut bytes)?;
        }
        io::Result::Ok(bytes)
    };
    read().with_context(|| format!("cannot read {path:?}"))
}

/// [`read`] for what goes to no validator, which would refuse a file that was cut off.
pub(crate) fn read_whole(path: &Path) -> Result<Vec<u8>> {
    let bytes = read(path)?;
    ensure!(bytes.len() <= MODULE_BYTES, "{path:?} is larger than {} MiB", MODULE_BYTES >> 20);
    Ok(bytes)
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    Ok(spirule_spirv::decode_text(&read_whole(path)?).into_owned())
}

/// The folder that holds a file, or would, with links resolved.
pub(crate) fn folder_of(file: &Path) -> io::Result<PathBuf> {
    let file = std::path::absolute(file)?;
    dunce::canonicalize(file.parent().unwrap_or(&file))
}

/// The way to a file from a folder that [`folder_of`] gave, with `/` on every system.
pub(crate) fn seen_from(folder: &Path, file: &Path) -> Option<String> {
    let file = folder_of(file).ok().filter(|_| !is_stdio(file))?.join(file.file_name()?);
    let shared = folder.components().zip(file.components()).take_while(|(one, other)| one == other).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let path: PathBuf = up.chain(file.components().skip(shared)).collect();
    Some(path.to_string_lossy().replace('\\', "/"))
}

/// Writes to standard output. A reader that has had enough, such as `head`, is no error.
pub(crate) fn print(write: impl FnOnce(&mut BufWriter<io::StdoutLock>) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// Writes a file, or standard output for `-`.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if is_stdio(path) {
        return print(|out| out.write_all(bytes));
    }
    std::fs::write(path, bytes).with_context(|| format!("cannot write {path:?}"))
}

/// Fails if writing `output` would destroy `input`, under whatever names and links the two go.
pub(crate) fn ensure_distinct(input: &Path, output: &Path) -> Result<()> {
    // Only a regular file is lost, and opening a pipe would block.
    if is_stdio(output) || !output.is_file() || !(is_stdio(input) || input.is_file()) {
        return Ok(());
    }
    let input = if is_stdio(input) { Handle::stdin() } else { Handle::from_path(input) };
    let is_same = input.is_ok_and(|input| Handle::from_path(output).is_ok_and(|output| input == output));
    ensure!(!is_same, "{output:?} is the input too; name another output with -o");
    Ok(())
}

/// Gives a file new contents in one step, so that a failure leaves the old ones. It keeps links and permissions.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let target = path.canonicalize().unwrap_or_else(|_| path.into());
    let draft = target.with_added_extension(format!("{}.tmp", std::process::id()));
    ensure!(target.is_file() || !target.exists(), "{path:?} is not a regular file");
    let write = || {
        let mut file = File::create(&draft)?;
        target.metadata().map_or(Ok(()), |old| file.set_permissions(old.permissions()))?;
        file.write_all(bytes)?;
        file.sync_all()?;
        std::fs::rename(&draft, &target)
    };
    write()
        .inspect_err(|_| drop(std::fs::remove_file(&draft)))
        .with_context(|| format!("cannot write {path:?}"))
}

pub(crate) fn takes_color(stream: impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}
