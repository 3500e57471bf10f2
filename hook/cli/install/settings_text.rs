//! A settings file that is written back, so that no byte may be replaced in reading it.

use anyhow::{Context, Result, bail, ensure};
use modelgate_core::Host;
use modelgate_core::host::limit::CONFIG_BYTES;
use std::io::{ErrorKind, Read};
use std::path::Path;

/// The encodings that the client reads.
#[derive(Clone, Copy)]
pub enum Encoding {
    Utf8,
    Utf8WithBom,
    /// What `>` writes in Windows PowerShell.
    Utf16Le,
}

impl Encoding {
    pub fn encode(self, text: &str) -> Vec<u8> {
        let with_bom = format!("\u{feff}{text}");
        match self {
            Self::Utf8 => text.into(),
            Self::Utf8WithBom => with_bom.into(),
            Self::Utf16Le => with_bom.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        }
    }
}

/// A missing file is empty.
pub fn read(host: &dyn Host, path: &Path) -> Result<(String, Encoding)> {
    let mut bytes = Vec::new();
    match host.open(path).and_then(|file| file.take(CONFIG_BYTES + 1).read_to_end(&mut bytes)) {
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        read => drop(read.with_context(|| format!("cannot read {}", path.display()))?),
    }
    let (name, most) = (path.display(), CONFIG_BYTES >> 20);
    ensure!(bytes.len() as u64 <= CONFIG_BYTES, "{name} is larger than {most} MiB");
    let text = modelgate_core::host::text::decode(&bytes).into_owned();
    let encodings = [Encoding::Utf8, Encoding::Utf8WithBom, Encoding::Utf16Le];
    match encodings.into_iter().find(|encoding| encoding.encode(&text) == bytes) {
        Some(encoding) => Ok((text, encoding)),
        None => bail!("{name} is neither UTF-8 nor UTF-16LE; save it as UTF-8"),
    }
}
