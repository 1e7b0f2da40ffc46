//! Between texels and PNG files.

use std::fmt;
use std::io::Cursor;

use base64::display::Base64Display;
use base64::prelude::BASE64_STANDARD;
use png::{BitDepth, ColorType, Transformations};

use crate::texels::{Class, Format};
use crate::values::Scalar;

/// A channel of a 16-bit PNG at its brightest.
const FULL: u16 = u16::MAX;

/// A PNG file. It is shown, and written to JSON, in Base64.
#[derive(Debug)]
pub struct Png(pub Vec<u8>);

impl fmt::Display for Png {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Base64Display::new(&self.0, &BASE64_STANDARD).fmt(f)
    }
}

impl serde::Serialize for Png {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The width and height, from the header alone.
pub(crate) fn size(file: &[u8]) -> Result<[u32; 2], String> {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    let header = decoder.read_header_info().map_err(not_a_png)?;
    Ok([header.width, header.height])
}

fn not_a_png(error: png::DecodingError) -> String {
    format!("is not a PNG file: {error}")
}

/// The pixels as texels, with no colour management. Check the [`size`] first.
pub(crate) fn decode(file: &[u8], format: Format) -> Result<Vec<u8>, String> {
    let scalar = format.scalar();
    if !scalar.is_float() && !matches!(scalar, Scalar::U8 | Scalar::U16) {
        return Err(format!("cannot stand for texels of the format {}: give values", format.name()));
    }
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(Transformations::EXPAND);
    let mut reader = decoder.read_info().map_err(not_a_png)?;
    let (color, depth) = reader.output_color_type();
    let (mut texels, mut frame) = (Vec::new(), vec![0; reader.output_buffer_size().ok_or("is too large")?]);
    reader.next_frame(&mut frame).map_err(not_a_png)?;
    let width = if depth == BitDepth::Sixteen { 2 } else { 1 };
    for pixel in frame.chunks_exact(color.samples() * width) {
        // Saying a byte twice scales it from 255 to 65,535.
        let sample = |at: usize| u16::from_be_bytes([pixel[at * width], pixel[at * width + width - 1]]);
        let rgba = match color {
            ColorType::Grayscale => [sample(0), sample(0), sample(0), FULL],
            ColorType::GrayscaleAlpha => [0, 0, 0, 1].map(sample),
            ColorType::Rgba => [0, 1, 2, 3].map(sample),
            _ => [sample(0), sample(1), sample(2), FULL],
        };
        for &channel in &rgba[..format.channels()] {
            let bits = match scalar {
                Scalar::U8 => (u64::from(channel) + 128) / 257,
                Scalar::U16 => channel.into(),
                _ => scalar.float_bits(f64::from(channel) / f64::from(FULL)),
            };
            scalar.write(bits, &mut texels);
        }
    }
    Ok(texels)
}

/// How bright a stored value looks. Floats are cut off at 0 and 1, and wide integers at 0 and 255.
fn brightness(format: Format, bits: u64) -> u16 {
    let scalar = format.scalar();
    let part = match scalar {
        _ if scalar.is_float() => scalar.float(bits),
        Scalar::U16 => return bits as u16,
        _ if format.class() == Class::Normalized => scalar.integer(bits) as f64 / format.full() as f64,
        _ => scalar.integer(bits) as f64 / 255.0,
    };
    (part * f64::from(FULL)).round() as u16
}

fn pixels(format: Format, texels: &[u8]) -> impl Iterator<Item = [u16; 4]> {
    // The fourth channel of wide integers is seldom an opacity, and would hide the others.
    let has_alpha = format.holds(Scalar::F32) || matches!(format.scalar(), Scalar::U8 | Scalar::U16);
    texels.chunks_exact(format.texel_bytes()).map(move |texel| {
        let mut rgba = [0, 0, 0, FULL];
        let shown = rgba.iter_mut().take(if has_alpha { 4 } else { 3 });
        shown
            .zip(format.scalar().read(texel))
            .for_each(|(channel, bits)| *channel = brightness(format, bits));
        if format.channels() == 1 { [rgba[0], rgba[0], rgba[0], FULL] } else { rgba }
    })
}

/// A packed format has no picture.
pub(crate) fn encode(format: Format, size: [u32; 2], texels: &[u8]) -> Option<Png> {
    let depth = if format.scalar().size() == 1 { BitDepth::Eight } else { BitDepth::Sixteen };
    (!format.is_packed()).then(|| write(size, depth, pixels(format, texels)))?
}

/// The image in dim grey, with the texels that differ in magenta.
pub(crate) fn mark(format: Format, size: [u32; 2], texels: &[u8], differs: &[bool]) -> Option<Png> {
    let marked = pixels(format, texels).zip(differs).map(|([red, green, blue, _], &differs)| {
        let grey = red / 8 + green / 8 + blue / 8;
        if differs { [FULL, 0, FULL, FULL] } else { [grey, grey, grey, FULL] }
    });
    write(size, BitDepth::Eight, marked)
}

fn write([width, height]: [u32; 2], depth: BitDepth, pixels: impl Iterator<Item = [u16; 4]>) -> Option<Png> {
    let samples: Vec<u8> = match depth {
        BitDepth::Sixteen => pixels.flatten().flat_map(u16::to_be_bytes).collect(),
        _ => pixels.flatten().map(|channel| channel.to_be_bytes()[0]).collect(),
    };
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(ColorType::Rgba);
    encoder.set_depth(depth);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header().ok()?;
    writer.write_image_data(&samples).and_then(|()| writer.finish()).ok()?;
    Some(Png(file))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unsigned_texels_survive_a_png() {
        let texels: Vec<u8> = (0..=255).collect();
        for name in ["r8", "rg8", "rgba8", "rgba8ui", "r16", "rgba16ui"] {
            let format = Format::named(name).unwrap();
            let png = encode(format, [128 / format.texel_bytes() as u32, 2], &texels).unwrap();
            assert_eq!(decode(&png.0, format).unwrap(), texels, "{name}");
        }
    }

    #[test]
    fn a_cut_file_is_refused() {
        let format = Format::named("r8").unwrap();
        let png = encode(format, [2, 2], &[1, 2, 3, 4]).unwrap();
        assert!(size(b"GIF89a, and more").unwrap_err().contains("not a PNG"));
        assert!(decode(&png.0[..45], format).unwrap_err().contains("not a PNG"));
    }
}
