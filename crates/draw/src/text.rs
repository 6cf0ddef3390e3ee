//! Measures text without a font. The widths are about DejaVu Sans's, the widest that a browser is likely
//! to choose, so that the others fit too.

use crate::geometry::{Point, point};
use crate::graph::{Card, Font, Line};

/// Lines are cut to this many pixels.
const WIDEST_LINE: i32 = 264;
const ASIDE_GAP: i32 = 12;

impl Font {
    /// In tenths of a pixel: the style sheet's size, and for a title what bold adds to it.
    fn size(self) -> i32 {
        match self {
            Self::Title => 143,
            Self::Text => 120,
            Self::Note => 110,
        }
    }

    pub(crate) fn line_height(self) -> i32 {
        match self {
            Self::Title => 18,
            Self::Text => 16,
            Self::Note => 15,
        }
    }
}

/// In hundredths of the font's size.
fn advance(letter: char) -> i32 {
    match letter {
        'i' | 'j' | 'l' | 'I' | 'J' | '\'' => 29,
        ' ' | '.' | ',' | ':' | ';' | '|' | '/' | '·' => 33,
        'f' | 't' | 'r' | '(' | ')' | '[' | ']' | '-' | '!' => 40,
        'c' | 's' | 'z' | '_' | '?' | '"' | '*' => 54,
        'm' | 'M' | 'W' | '@' | '%' => 98,
        'w' | '#' | '+' | '=' | '<' | '>' | '&' | '~' | '^' => 84,
        'A'..='Z' => 72,
        _ if letter.is_ascii() => 63,
        ..'\u{1100}' => 80,
        ..'\u{1f000}' => 100,
        _ => 130,
    }
}

/// Text as it is shown: on one line, and cut to a width.
pub struct Fitted {
    pub text: String,
    pub width: i32,
}

fn fit_within(text: &str, font: Font, room: i32) -> Fitted {
    let room = room * 1000 / font.size();
    let mut shown = String::new();
    let mut used = 0;
    for letter in text.chars().map(|letter| if letter.is_control() { ' ' } else { letter }) {
        if used + advance(letter) > room {
            while used + advance('…') > room
                && let Some(dropped) = shown.pop()
            {
                used -= advance(dropped);
            }
            shown.push('…');
            used += advance('…');
            break;
        }
        shown.push(letter);
        used += advance(letter);
    }
    Fitted { text: shown, width: (used * font.size() + 999) / 1000 }
}

/// A line's text and its aside.
pub fn fit_line(line: &Line) -> (Fitted, Fitted) {
    let mut aside = fit_within(&line.aside, Font::Note, WIDEST_LINE * 3 / 5);
    if aside.width > 0 {
        aside.width += ASIDE_GAP;
    }
    (fit_within(&line.text, line.font, WIDEST_LINE - aside.width), aside)
}

/// The size of a card's text, without margins.
pub fn measure(card: &Card) -> Point {
    card.lines.iter().fold(Point::default(), |size, line| {
        let (text, aside) = fit_line(line);
        point(size.x.max(text.width + aside.width), size.y + line.font.line_height())
    })
}
