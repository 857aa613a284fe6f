//! Reads the README and the manual's pages into the parts that tests check.

use std::fs;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd, TextMergeStream};

use crate::support::ROOT;

#[derive(Default)]
pub struct Page {
    /// From the repository's root.
    pub path: String,
    pub blocks: Vec<Block>,
    /// Of the headings, as GitHub makes them.
    pub anchors: Vec<String>,
    /// Where links and images lead.
    pub links: Vec<String>,
    /// What stands in backticks.
    pub spans: Vec<String>,
}

pub struct Block {
    pub language: String,
    pub text: String,
    /// That of the heading above it.
    pub anchor: String,
    /// Whether it comes straight after a block of commands, and so shows what they print.
    pub is_output: bool,
}

pub fn read(path: &str) -> String {
    fs::read_to_string(format!("{ROOT}/{path}")).unwrap_or_else(|error| panic!("{path}: {error}"))
}

impl Page {
    pub fn all() -> Vec<Self> {
        let names = fs::read_dir(format!("{ROOT}/docs")).unwrap().map(|entry| entry.unwrap().file_name());
        let paths = names.map(|name| format!("docs/{}", name.display())).filter(|path| path.ends_with(".md"));
        paths
            .chain(["README.md", "CHANGELOG.md", "CONTRIBUTING.md"].map(String::from))
            .map(|path| Self::at(&path))
            .collect()
    }

    pub fn at(path: &str) -> Self {
        let source = read(path);
        let mut page = Self { path: path.to_owned(), ..Self::default() };
        let (mut text, mut language, mut is_after_commands) = (String::new(), String::new(), false);
        for event in TextMergeStream::new(Parser::new_ext(&source, Options::ENABLE_TABLES)) {
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.to_string());
                }
                Event::Start(Tag::CodeBlock(kind)) => {
                    let CodeBlockKind::Fenced(name) = kind else { panic!("{path} has a block with no fence") };
                    (text, language) = (String::new(), name.to_string());
                }
                Event::Start(Tag::Heading { .. } | Tag::Paragraph) => {
                    (text, is_after_commands) = (String::new(), false)
                }
                Event::Text(more) => text += &more,
                Event::Code(span) => {
                    text += &span;
                    page.spans.push(span.to_string());
                }
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&text)),
                Event::End(TagEnd::CodeBlock) => {
                    let anchor = page.anchors.last().cloned().unwrap_or_default();
                    let is_output = is_after_commands && language != "sh";
                    is_after_commands = language == "sh";
                    page.blocks.push(Block { language: language.clone(), text: text.clone(), anchor, is_output });
                }
                _ => {}
            }
        }
        page
    }

    /// The blocks of one language, but for those that show a command's output.
    pub fn listings(&self, language: &str) -> impl Iterator<Item = &Block> {
        self.blocks.iter().filter(move |block| block.language == language && !block.is_output)
    }

    pub fn first(&self, language: &str) -> &str {
        &self.listings(language).next().expect("the page has such a block").text
    }
}

impl Block {
    /// The file that it names in a comment on its first line.
    pub fn file(&self) -> Option<&str> {
        self.text.lines().next()?.strip_prefix("// ").filter(|name| !name.contains(' '))
    }
}

fn anchor(heading: &str) -> String {
    heading.to_lowercase().replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
}
