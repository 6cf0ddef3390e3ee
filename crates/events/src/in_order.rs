//! A short cut for lines exactly as Spark writes them: no white space, and keys in a known order.
//!
//! It drives the same derived `Deserialize` code as serde_json, but offers a struct as a *sequence*.
//! The derived code for that asks for each field in turn, so reading a key becomes one comparison with
//! a constant. Whatever is rare (an escape, an unknown member) is handed to serde_json. On anything
//! else that is unexpected it gives up, and the caller decodes the line the plain way; so it has no
//! error messages, and must never accept what serde_json would refuse.

use std::fmt;

use serde::de::{self, Deserialize, DeserializeSeed, IgnoredAny, Visitor};
use serde::forward_to_deserialize_any;

/// The name in a line that opens with `{"Event":"name"`, and what follows it.
pub(crate) fn leading_name(line: &str) -> Option<(&str, &str)> {
    let mut input = Input::new(line.strip_prefix("{\"Event\":")?);
    let name = input.simple_string()?;
    Some((name, &input.text[input.at..]))
}

/// Reads a struct from what follows the first member of its object.
#[inline]
pub(crate) fn rest_of_object<'a, T: Deserialize<'a>>(text: &'a str) -> Option<T> {
    let mut input = Input::new(text);
    let value = T::deserialize(OpenObject(&mut input)).ok()?;
    (input.at == text.len()).then_some(value)
}

#[derive(Debug)]
struct GiveUp;

impl fmt::Display for GiveUp {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("not as Spark writes it")
    }
}

impl std::error::Error for GiveUp {}

impl de::Error for GiveUp {
    fn custom<T: fmt::Display>(_: T) -> Self {
        GiveUp
    }
}

type Result<T> = std::result::Result<T, GiveUp>;

struct Input<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Input<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    #[inline(always)]
    fn peek(&self) -> u8 {
        self.text.as_bytes().get(self.at).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn eat(&mut self, expected: &str) -> bool {
        let end = self.at + expected.len();
        let found = self.text.as_bytes().get(self.at..end) == Some(expected.as_bytes());
        if found {
            self.at = end;
        }
        found
    }

    #[inline(always)]
    fn expect(&mut self, expected: &str) -> Result<()> {
        if self.eat(expected) { Ok(()) } else { Err(GiveUp) }
    }

    /// Steps over `before"key":` if that is next.
    #[inline(always)]
    fn eat_key(&mut self, before: u8, key: &str) -> bool {
        let end = self.at + key.len() + 4;
        let Some(next) = self.text.as_bytes().get(self.at..end) else { return false };
        let found = next[..2] == [before, b'"']
            && same(&next[2..key.len() + 2], key.as_bytes())
            && next[key.len() + 2..] == *b"\":";
        if found {
            self.at = end;
        }
        found
    }

    /// Steps over a string with no escape in it, if that is next.
    #[inline(always)]
    fn simple_string(&mut self) -> Option<&'a str> {
        if self.peek() != b'"' {
            return None;
        }
        let start = self.at + 1;
        let end = start + plain_length(&self.text.as_bytes()[start..]);
        if self.text.as_bytes().get(end) != Some(&b'"') {
            return None;
        }
        self.at = end + 1;
        self.text.get(start..end)
    }

    /// The digits of a whole number. A fraction or exponent after them fails at the next step.
    #[inline(always)]
    fn digits(&mut self) -> Result<u64> {
        let bytes = self.text.as_bytes();
        let start = self.at;
        let mut number = u64::from(self.peek().wrapping_sub(b'0'));
        if number > 9 {
            return Err(GiveUp);
        }
        let mut at = start + 1;
        if number != 0 {
            while let Some(digit @ 0..=9) = bytes.get(at).map(|byte| byte.wrapping_sub(b'0')) {
                number = number.wrapping_mul(10).wrapping_add(u64::from(digit));
                at += 1;
            }
            if at - start > 19 {
                return Err(GiveUp);
            }
        }
        self.at = at;
        Ok(number)
    }

    #[inline(always)]
    fn number<V: Visitor<'a>>(&mut self, visitor: V) -> Result<V::Value> {
        if self.peek() != b'-' {
            return visitor.visit_u64(self.digits()?);
        }
        self.at += 1;
        match i64::try_from(self.digits()?) {
            // serde_json reads -0 as a float.
            Ok(0) | Err(_) => Err(GiveUp),
            Ok(size) => visitor.visit_i64(-size),
        }
    }

    /// Has serde_json read the next value.
    #[inline(never)]
    fn delegate<T: Deserialize<'a>>(&mut self) -> Result<T> {
        let mut values =
            serde_json::Deserializer::from_str(self.text.get(self.at..).ok_or(GiveUp)?).into_iter();
        let value = values.next().ok_or(GiveUp)?.map_err(|_| GiveUp)?;
        self.at += values.byte_offset();
        Ok(value)
    }

    /// Steps over members that the struct does not have, such as a vendor's extra metrics.
    /// Gives the byte that must come before the next key.
    #[inline(never)]
    fn skip_unknown_members(&mut self, mut before: u8, fields: &[&str]) -> Result<u8> {
        while self.peek() == before {
            let start = self.at;
            self.at += 1;
            match self.simple_string() {
                Some(key) if !fields.contains(&key) => {
                    self.expect(":")?;
                    self.delegate::<IgnoredAny>()?;
                    before = b',';
                }
                _ => {
                    self.at = start;
                    break;
                }
            }
        }
        Ok(before)
    }

    #[inline(always)]
    fn members<V: Visitor<'a>>(
        &mut self,
        before: u8,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let mut members = Members { input: self, fields, next: 0, before };
        let value = visitor.visit_seq(&mut members)?;
        let mut before = members.before;
        if self.peek() != b'}' {
            before = self.skip_unknown_members(before, fields)?;
        }
        // A member that is repeated or out of order is still unread, and fails here.
        self.expect(if before == b'{' { "{}" } else { "}" })?;
        Ok(value)
    }
}

/// `a == b` for two keys of one length. Where the key is not a constant, that would call `memcmp`.
#[inline(always)]
fn same(a: &[u8], b: &[u8]) -> bool {
    let (Some(a_end), Some(b_end)) = (a.last_chunk::<8>(), b.last_chunk::<8>()) else {
        return a.iter().zip(b).all(|(a, b)| a == b);
    };
    a_end == b_end && a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0).all(|(a, b)| a == b)
}

/// How many bytes come before a quote, a backslash or a control character. Tests eight at a time.
#[inline(always)]
fn plain_length(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word;
        let hits = below(word, 0x20) | below(word ^ (ONES * 0x22), 1) | below(word ^ (ONES * 0x5c), 1);
        if hits & (ONES << 7) != 0 {
            return index * 8 + (hits & (ONES << 7)).trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + tail.iter().take_while(|&&byte| byte >= 0x20 && byte != b'"' && byte != b'\\').count()
}

/// A struct's fields, in the order of their declaration. One that is not next in the line is absent.
struct Members<'i, 'a> {
    input: &'i mut Input<'a>,
    fields: &'static [&'static str],
    next: usize,
    /// `{` until a member has been read, and then `,`.
    before: u8,
}

impl<'a> de::SeqAccess<'a> for &mut Members<'_, 'a> {
    type Error = GiveUp;

    #[inline(always)]
    fn next_element_seed<T: DeserializeSeed<'a>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        let key = self.fields[self.next];
        self.next += 1;
        if !self.input.eat_key(self.before, key) {
            if self.input.peek() == b'}' {
                return Ok(None);
            }
            self.before = self.input.skip_unknown_members(self.before, self.fields)?;
            if !self.input.eat_key(self.before, key) {
                return Ok(None);
            }
        }
        self.before = b',';
        seed.deserialize(&mut *self.input).map(Some)
    }

    #[inline(always)]
    fn next_element<T: Deserialize<'a>>(&mut self) -> Result<Option<T>> {
        self.next_element_seed(std::marker::PhantomData)
    }
}

/// The items of an array, or the entries of an object that is read as a map.
struct Items<'i, 'a> {
    input: &'i mut Input<'a>,
    close: u8,
    first: bool,
}

impl<'a> Items<'_, 'a> {
    #[inline(always)]
    fn next<T: DeserializeSeed<'a>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        if self.input.peek() == self.close {
            return Ok(None);
        }
        if !std::mem::take(&mut self.first) {
            self.input.expect(",")?;
        }
        if self.close == b'}' && self.input.peek() != b'"' {
            return Err(GiveUp);
        }
        seed.deserialize(&mut *self.input).map(Some)
    }
}

impl<'a> de::SeqAccess<'a> for Items<'_, 'a> {
    type Error = GiveUp;

    #[inline(always)]
    fn next_element_seed<T: DeserializeSeed<'a>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        self.next(seed)
    }
}

impl<'a> de::MapAccess<'a> for Items<'_, 'a> {
    type Error = GiveUp;

    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        self.next(seed)
    }

    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Result<V::Value> {
        self.input.expect(":")?;
        seed.deserialize(&mut *self.input)
    }
}

macro_rules! integers {
    ($($method:ident)*) => {
        $(#[inline(always)]
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
            self.number(visitor)
        })*
    };
}

impl<'a> de::Deserializer<'a> for &mut Input<'a> {
    type Error = GiveUp;

    #[inline(always)]
    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.peek() {
            b'"' => match self.simple_string() {
                Some(text) => visitor.visit_borrowed_str(text),
                None => visitor.visit_string(self.delegate()?),
            },
            b'[' => self.deserialize_seq(visitor),
            b'{' => self.deserialize_map(visitor),
            b'n' => self.expect("null").and_then(|()| visitor.visit_unit()),
            _ => self.number(visitor),
        }
    }

    integers!(deserialize_i32 deserialize_i64 deserialize_u32);

    #[inline(always)]
    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let value = self.eat("true");
        if !value {
            self.expect("false")?;
        }
        visitor.visit_bool(value)
    }

    #[inline(always)]
    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        if self.peek() == b'n' {
            self.expect("null").and_then(|()| visitor.visit_none())
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        self.expect("[")?;
        let value = visitor.visit_seq(Items { input: self, close: b']', first: true })?;
        self.expect("]").map(|()| value)
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        self.expect("{")?;
        let value = visitor.visit_map(Items { input: self, close: b'}', first: true })?;
        self.expect("}").map(|()| value)
    }

    #[inline(always)]
    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        if self.peek() != b'{' {
            return Err(GiveUp);
        }
        self.members(b'{', fields, visitor)
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        if !self.eat("[]") {
            self.delegate::<IgnoredAny>()?;
        }
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        <V: Visitor<'a>>
        i8 i16 i128 u8 u16 u64 u128 f32 f64 char str string bytes byte_buf unit unit_struct newtype_struct
        tuple tuple_struct enum identifier
    }
}

/// An object whose opening brace and first member have been read.
struct OpenObject<'i, 'a>(&'i mut Input<'a>);

impl<'a> de::Deserializer<'a> for OpenObject<'_, 'a> {
    type Error = GiveUp;

    fn deserialize_any<V: Visitor<'a>>(self, _: V) -> Result<V::Value> {
        Err(GiveUp)
    }

    #[inline(always)]
    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.0.members(b',', fields, visitor)
    }

    forward_to_deserialize_any! {
        <V: Visitor<'a>>
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

#[test]
fn the_short_cut_is_taken_past_a_vendors_members() {
    let rest = r#","Stage ID":3,"Extra":[{}],"Task Info":{"Task ID":7,"Index":0,"Launch Time":-1,"Executor ID":"a\"b",
        "Host":"h","Locality":"ANY","Accumulables":[{"ID":1,"Update":"5"}],"Last":null}}"#;
    let compact = rest.replace("\n        ", "");
    let start: crate::TaskStart<'_> = rest_of_object(&compact).unwrap();
    assert_eq!((start.stage_id, start.task.id, &*start.task.executor_id), (3, 7, "a\"b"));
    assert_eq!(rest_of_object::<crate::TaskStart<'_>>(rest), None);
}
