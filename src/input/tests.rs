use super::*;

fn refusal(text: String) -> String {
    Source::new("f", text).xml().map(drop).unwrap_err().to_string()
}

fn numbered(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

#[test]
fn positions_count_letters_and_every_kind_of_line_end() {
    for end in ["\n", "\r\n", "\r"] {
        let source = Source::new("f", format!("ä b{end}").repeat(1000) + &"ü".repeat(2000) + "!");
        let starts = source.text.match_indices('b').map(|(offset, _)| source.position(offset));
        assert!(starts.eq((1..=1000).map(|line| (line, 3))));
        assert_eq!(source.position(source.text.len() - 1), (1001, 2001));
    }
}

#[test]
fn a_wrong_encoding_is_named_where_it_shows() {
    let refusal = Source::read("f", &b"plain\nGr\xf6\xdfe"[..]).unwrap_err().to_string();
    assert!(
        refusal.starts_with("f:2:3: is not valid UTF-8") && refusal.contains("save the file as UTF-8"),
        "{refusal}"
    );
    assert!(Source::read("f", &b"a\0b\0"[..]).unwrap().error_at(0, "odd").cause.contains("not text in UTF-8"));
    for bytes in [&b"\xef\xbb\xbfG\xc3\xb6"[..], b"\xff\xfeG\0\xf6\0", b"G\xc3\xb6"] {
        assert_eq!(Source::read("f", bytes).unwrap().text, "Gö");
    }
    let unpaired_surrogate = Source::read("f", &b"\xff\xfea\0\0\xd8b\0"[..]).unwrap_err().to_string();
    assert!(unpaired_surrogate.starts_with("f:1:2: is not valid UTF-16LE"), "{unpaired_surrogate}");
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(source::MAX_FILE_BYTES + 1).unwrap();
    assert_eq!(Source::open(file.path()).unwrap_err().cause, "is larger than 512 MiB");
}

#[test]
fn entities_work_but_cannot_multiply_or_read_files() {
    let source = Source::new("f", r#"<!DOCTYPE a [<!ENTITY x "&y;&y;"><!ENTITY y 'z'>]><a>&x;&amp;</a>"#);
    assert_eq!(source.xml().unwrap().root_element().text(), Some("zz&"));

    let with = |entities: &str, body: &str| refusal(format!("<!DOCTYPE a [{entities}]><a b='{body}'/>"));
    let tenfold = numbered(9, |at| format!("<!ENTITY e{at} '{}'>", format!("&e{};", at + 1).repeat(10)));
    assert!(with(&(tenfold + "<!ENTITY e9 'lol'>"), "&e0;").contains("expand to more than 16 MiB"));
    let long = format!("<!-- <!ENTITY e ''> --><!ENTITY e '{}'><!ENTITY e ''>", "x".repeat(10_000));
    assert!(with(&long, &"&e;".repeat(2000)).contains("expand to more than 16 MiB"));
    assert!(with("<!ENTITY e '&e;'>", "&e;").contains("loop"));
    assert!(with(&numbered(101, |at| format!("<!ENTITY e{at} ''>")), "").contains("more than 100 entities"));
    assert!(with("<!ENTITY e SYSTEM 'Cargo.toml'>", "&e;").contains("is not well-formed"));
}

#[test]
fn xml_of_a_costly_shape_is_refused_where_it_passes_the_limit() {
    let nested = |depth| "<a>\n".repeat(depth) + &"</a>".repeat(depth);
    assert!(Source::new("f", nested(1000)).xml().is_ok());
    assert!(refusal(nested(20_000)).starts_with("f:1001:1: the elements are nested more than 1000 deep"));
    let attributes = numbered(1001, |at| format!(" a{at}='>'"));
    assert!(refusal(format!("<a>\n<b{attributes}/></a>")).starts_with("f:2:1: this element has more than 1000 attr"));
    assert!(Source::new("f", format!("<a>{attributes}<!--{attributes}--></a>")).xml().is_ok());
    assert!(refusal(format!("<a name='{}'/>", "x".repeat(10_001))).starts_with("f:1:4: this name is longer than"));
    let prefixes = numbered(1001, |at| format!("<b xmlns:p{at}='u'/>"));
    assert!(refusal(format!("<a>{prefixes}</a>")).contains("more than 1000 namespace prefixes"));
}
