//! A named text.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::OnceLock;

use super::position::Positions;
use super::{InputError, Location};

/// The largest file that is read.
pub const MAX_FILE_BYTES: u64 = 512 << 20;

/// An error may come from a wrong encoding if that shows within this many letters.
const NEARBY: usize = 200;
const RESAVE: &str = "save the file as UTF-8";

static OPEN_LISTENER: OnceLock<fn(&Path)> = OnceLock::new();

/// Tells `listener` of each file that [`Source::open`] opens from now on, which includes those that models refer to.
/// A process has one listener: the first.
pub fn on_open(listener: fn(&Path)) {
    OPEN_LISTENER.get_or_init(|| listener);
}

/// The text of a model, a property file or an option, with the name that messages call it by.
#[derive(Clone, Debug)]
pub struct Source {
    /// A path as the user gave it, or an option's name.
    pub name: String,
    /// The text.
    pub text: String,
    /// The name of the file's encoding, if some bytes are invalid in it.
    violated_encoding: Option<&'static str>,
    positions: OnceLock<Positions>,
}

impl Source {
    /// A text that is already in memory.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into(), violated_encoding: None, positions: OnceLock::new() }
    }

    /// Reads the file at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, InputError> {
        OPEN_LISTENER.get().inspect(|listener| listener(path.as_ref()));
        Self::peek(path)?.require_valid_encoding()
    }

    /// Like [`Source::open`], for a file that may turn out to be no input: the listener of [`on_open`] is not told,
    /// and invalid bytes are replaced.
    pub(crate) fn peek(path: impl AsRef<Path>) -> Result<Self, InputError> {
        let name = path.as_ref().display().to_string();
        let file = File::open(path).map_err(|error| InputError::new(&name, format!("cannot be opened: {error}")))?;
        match file.metadata().map_or(0, |metadata| metadata.len()) {
            length @ ..=MAX_FILE_BYTES => Self::read_into(Vec::with_capacity(length as usize), name, file),
            _ => Err(too_large(name)),
        }
    }

    /// Reads `reader` to its end, in the encoding that its byte order mark or XML declaration states, or else UTF-8.
    pub fn read(name: impl Into<String>, reader: impl Read) -> Result<Self, InputError> {
        Self::read_into(Vec::new(), name.into(), reader)?.require_valid_encoding()
    }

    fn read_into(mut bytes: Vec<u8>, name: String, mut reader: impl Read) -> Result<Self, InputError> {
        let unreadable = |error| InputError::new(&name, format!("cannot be read: {error}"));
        let length = reader.by_ref().take(MAX_FILE_BYTES).read_to_end(&mut bytes).map_err(unreadable)?;
        if length as u64 == MAX_FILE_BYTES && reader.read(&mut [0]).map_err(unreadable)? > 0 {
            return Err(too_large(name));
        }
        let (decoded, encoding, has_errors) = xmldecl::parse(&bytes).unwrap_or(encoding_rs::UTF_8).decode(&bytes);
        let text = match decoded {
            Cow::Borrowed(whole) if whole.len() == length => {
                String::from_utf8(bytes).expect("the decoder found these bytes to be UTF-8")
            }
            decoded => decoded.into_owned(),
        };
        Ok(Self { violated_encoding: has_errors.then_some(encoding.name()), ..Self::new(name, text) })
    }

    /// An error at the first bytes that were invalid, if there were any. Replacing them could make two names equal.
    fn require_valid_encoding(self) -> Result<Self, InputError> {
        let Some(encoding) = self.violated_encoding else { return Ok(self) };
        let offset = self.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        Err(self.error_at(offset, format!("is not valid {encoding}")).remedy(RESAVE))
    }

    /// The line and the column of the byte `offset` of the text, both from 1.
    pub(crate) fn position(&self, offset: usize) -> (u32, u32) {
        self.positions.get_or_init(|| Positions::new(&self.text)).at(&self.text, offset)
    }

    /// The same, with the file's name.
    pub(crate) fn location(&self, offset: usize) -> Location {
        let (line, column) = self.position(offset);
        Location { file: self.name.clone(), line, column }
    }

    /// An error at the byte `offset` of the text.
    pub(crate) fn error_at(&self, offset: usize, cause: impl Into<String>) -> InputError {
        let (mut cause, rest) = (cause.into(), &self.text[self.text.floor_char_boundary(offset)..]);
        // UTF-16 with no byte order mark passes for UTF-8 with NULs in it.
        if rest.chars().take(NEARBY).take_while(|letter| !['\n', '\r'].contains(letter)).any(|letter| letter == '\0') {
            cause += &format!(" (this line is not text in UTF-8: {RESAVE})");
        }
        InputError { position: Some(self.position(offset)), ..InputError::new(&self.name, cause) }
    }
}

fn too_large(name: String) -> InputError {
    InputError::new(name, format!("is larger than {} MiB", MAX_FILE_BYTES >> 20)).remedy("name a smaller model")
}
