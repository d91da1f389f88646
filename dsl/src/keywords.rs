//! The words that start items, by where the items stand.

pub(crate) const ANYWHERE: &[&str] = &["fn", "let", "helper", "private", "foreach"];
pub(crate) const MAY_BE_PRIVATE: &[&str] = &["fn", "let", "helper"];
pub(crate) const IN_FILE: &[&str] = &["include", "pass", "dialect", "meaning"];
pub(crate) const IN_PASS: &[&str] = &[
    "def",
    "option",
    "preset",
    "use",
    "illegal",
    "legal",
    "unsupported",
    "type",
    "convert",
    "trusted",
    "proved",
    "elements",
];
pub(crate) const IN_DIALECT: &[&str] = &["op", "enum", "struct"];

pub(crate) fn starts_item(word: &str) -> bool {
    [ANYWHERE, IN_FILE, IN_PASS, IN_DIALECT].iter().any(|words| words.contains(&word))
}

#[test]
fn they_are_the_keywords_of_the_grammar() {
    let (_, rule) = include_str!("grammar.pest").split_once("\nkeyword = ").unwrap();
    let quoted = rule.split_once(')').unwrap().0.split('"').skip(1).step_by(2);
    // `declare` starts a statement.
    let mut theirs: Vec<_> = quoted.filter(|&word| word != "declare").collect();
    let mut ours = [ANYWHERE, IN_FILE, IN_PASS, IN_DIALECT].concat();
    theirs.sort();
    ours.sort();
    assert_eq!(ours, theirs);
}
