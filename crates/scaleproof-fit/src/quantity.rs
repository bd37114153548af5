//! Kubernetes quantities (`100m`, `1.5Gi`, `12e6`) as integers.

/// Text that is not a Kubernetes quantity.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a quantity such as 250m, 2 or 1.5Gi")]
pub struct QuantityError(String);

/// Parses a quantity into whole units, rounding away from zero and saturating.
pub fn parse_quantity(text: &str) -> Result<i64, QuantityError> {
    parse_scaled(text, 0).ok_or_else(|| QuantityError(text.to_owned()))
}

/// Parses a quantity into thousandths, rounding away from zero and saturating.
pub fn parse_milli(text: &str) -> Result<i64, QuantityError> {
    parse_scaled(text, 3).ok_or_else(|| QuantityError(text.to_owned()))
}

/// More digits than this cannot be multiplied by the largest binary suffix within 128 bits.
const MANTISSA_LIMIT: u128 = 10u128.pow(19);

fn parse_scaled(text: &str, scale: i64) -> Option<i64> {
    let (negative, unsigned) = match text.strip_prefix('-') {
        Some(rest) => (true, rest),
        None => (false, text.strip_prefix('+').unwrap_or(text)),
    };
    let number_end =
        unsigned.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(unsigned.len());
    let (number, suffix) = unsigned.split_at(number_end);
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if whole.len() + fraction.len() == 0 || fraction.contains('.') {
        return None;
    }
    let (shift, suffix_exponent) = parse_suffix(suffix)?;

    let mut exponent = scale + suffix_exponent - i64::try_from(fraction.len()).ok()?;
    let mut mantissa = 0u128;
    let mut inexact = false;
    for digit in whole.bytes().chain(fraction.bytes()) {
        if mantissa < MANTISSA_LIMIT {
            mantissa = mantissa * 10 + u128::from(digit - b'0');
        } else {
            exponent += 1;
            inexact |= digit != b'0';
        }
    }
    let mantissa = (mantissa + u128::from(inexact)) << shift;

    let power = 10u128.saturating_pow(u32::try_from(exponent.abs()).unwrap_or(u32::MAX));
    let magnitude =
        if exponent >= 0 { mantissa.saturating_mul(power) } else { mantissa.div_ceil(power) };
    let magnitude = i64::try_from(magnitude).unwrap_or(i64::MAX);
    Some(if negative { -magnitude } else { magnitude })
}

/// The suffix as a power of two and a power of ten.
fn parse_suffix(suffix: &str) -> Option<(u32, i64)> {
    Some(match suffix {
        "Ki" => (10, 0),
        "Mi" => (20, 0),
        "Gi" => (30, 0),
        "Ti" => (40, 0),
        "Pi" => (50, 0),
        "Ei" => (60, 0),
        "n" => (0, -9),
        "u" => (0, -6),
        "m" => (0, -3),
        "" => (0, 0),
        "k" => (0, 3),
        "M" => (0, 6),
        "G" => (0, 9),
        "T" => (0, 12),
        "P" => (0, 15),
        "E" => (0, 18),
        _ => {
            let exponent: i32 = suffix.strip_prefix(['e', 'E'])?.parse().ok()?;
            (0, exponent.into())
        }
    })
}
