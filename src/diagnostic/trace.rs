//! The frames of a Go stack trace.

use super::Phase;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Frame {
    /// The Go import path.
    pub package: String,
    /// With its receiver, without closure numbers.
    pub function: String,
}

pub const PLUGIN: &str = "terraform-provider-";

const LIBRARY_FRAMES: usize = 3;
const OWN_FRAMES: usize = 2;

/// A word that ends in one of these after its last dot is a file or an address.
const EXTENSIONS: &[&str] = &["go", "s", "git", "exe", "md", "markdown", "html", "tf", "json", "yaml", "zip"];

/// Folders that say nothing of what a package is for, and that come and go as a provider is reorganised.
const LAYOUT_FOLDERS: &[&str] = &["internal", "pkg", "service", "services", "provider"];

/// The frames of the goroutine that `trace` starts with.
fn all_frames(trace: &str) -> impl Iterator<Item = Frame> {
    trace.split([' ', '\t']).take_while(|word| *word != "created").filter_map(frame)
}

/// The top library frames, then the top frames in the provider's own code.
pub fn telling_frames(trace: &str) -> Vec<Frame> {
    let mut frames: Vec<Frame> = Vec::new();
    let mut own = 0;
    for frame in all_frames(trace) {
        if frame.is_own() {
            own += usize::from(frames.last() != Some(&frame));
            frames.push(frame);
            frames.dedup();
        } else if own == 0 && frames.len() < LIBRARY_FRAMES && !frame.package.starts_with("runtime") {
            frames.push(frame);
        }
        if own == OWN_FRAMES {
            break;
        }
    }
    frames
}

/// By the frames of the SDK, which show the call that was being served. The provider's own prove
/// nothing: its read function is called after a create too.
pub fn phase(trace: &str) -> Option<Phase> {
    let frames: Vec<Frame> = all_frames(trace).filter(Frame::is_of_sdk).collect();
    Phase::of_calls(&frames.iter().filter_map(|frame| frame.function.rsplit('.').next()).collect::<Vec<_>>())
}

/// Reads `example.com/pkg.(*Type).Method(0xc000` and its like.
pub fn frame(word: &str) -> Option<Frame> {
    let word = word.trim_start_matches(['[', '`', '"']);
    let Some((call, _)) = word.match_indices('(').find(|(at, _)| !word[..*at].ends_with('.')) else {
        // A cut paste and some loggers leave the arguments out. Only the path shows that it is a frame.
        let is_function =
            |frame: &Frame| !EXTENSIONS.contains(&frame.function.rsplit('.').next().unwrap_or_default());
        return word.contains("/terraform-").then(|| named(word))?.filter(is_function);
    };
    let arguments = &word[call + 1..];
    let is_call = ["0x", "{0x", "{{", "{_", "...", ")", "_"].iter().any(|start| arguments.starts_with(start));
    (is_call || (arguments.is_empty() && word.contains('/'))).then(|| named(&word[..call]))?
}

fn named(name: &str) -> Option<Frame> {
    let name = name.rsplit("/vendor/").next()?;
    let folder = name.rfind('/').map_or(0, |at| at + 1);
    let (package, function) = name.split_at(folder + name[folder..].find('.')?);
    let is_name =
        |text: &str, marks: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c));
    let function = function[1..].replace("[...]", "");
    let function = function.split(".func").next()?.trim_end_matches('.');
    let is_frame = package != "cty"
        && !package.starts_with(['/', '.'])
        && function.starts_with(|c: char| !c.is_ascii_digit())
        && is_name(package, "./-_~%")
        && is_name(function, ".(*)_");
    is_frame.then(|| Frame { package: package.to_owned(), function: function.to_owned() })
}

impl Frame {
    /// Whether it is in the provider's code, and not in Go's, the SDK's or a client library's.
    pub fn is_own(&self) -> bool {
        (self.package.contains("terraform") && !self.is_of_sdk()) || self.package == "main"
    }

    fn is_of_sdk(&self) -> bool {
        ["hashicorp/terraform-plugin", "hashicorp/terraform/"].iter().any(|sdk| self.package.contains(sdk))
    }

    /// The last element of the import path.
    pub fn package_name(&self) -> &str {
        self.package.rsplit('/').next().unwrap_or_default()
    }

    /// The folders that tell its package from the provider's others: `ec2` of `…-aws/internal/service/ec2`.
    /// There are none for the one package that a provider starts with.
    pub fn folders(&self) -> Vec<&str> {
        let mut steps = self.package.split('/').skip_while(|step| !step.contains("terraform"));
        let Some(repository) = steps.next() else { return vec![self.package_name()] };
        let provider = repository.trim_start_matches(PLUGIN).trim_end_matches("-beta");
        let is_major =
            |step: &str| step.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
        let is_layout = |step: &&str| {
            LAYOUT_FOLDERS.contains(step) || is_major(step) || step.trim_end_matches("-beta") == provider
        };
        steps.skip_while(is_layout).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_frame_in_each_of_its_spellings() {
        for (word, expected) in [
            ("a.io/p/disk.read(0xc0001,", Some(("a.io/p/disk", "read"))),
            ("a.io/p/disk.(*Disk).Read({0x1,", Some(("a.io/p/disk", "(*Disk).Read"))),
            ("a.io/p/disk.read.func1.2()", Some(("a.io/p/disk", "read"))),
            ("a.io/p/flex.Expand[...](...)", Some(("a.io/p/flex", "Expand"))),
            ("a.io/p/vendor/b.io/sdk.Get(_,", Some(("b.io/sdk", "Get"))),
            ("`main.main()", Some(("main", "main"))),
            ("a.io/p/disk.glob..func3(0x1)", Some(("a.io/p/disk", "glob"))),
            (
                "a.io/terraform-provider-acme/disk.flatten",
                Some(("a.io/terraform-provider-acme/disk", "flatten")),
            ),
            (
                "a.io/terraform-provider-acme/disk.(*Disk).Read",
                Some(("a.io/terraform-provider-acme/disk", "(*Disk).Read")),
            ),
            ("a.io/terraform-provider-acme/disk/read.go", None),
            ("a.io/acme/terraform-provider-acme.git", None),
            ("https://a.io/terraform-provider-acme/docs/disk.Size", None),
            ("cty.ListVal(...)", None),
            ("var.size(default)", None),
            ("a.io/p/disk/read.go:12", None),
        ] {
            let found = frame(word);
            assert_eq!(found.as_ref().map(|it| (&*it.package, &*it.function)), expected, "{word}");
        }
    }

    #[test]
    fn the_sdk_shows_the_phase_and_the_providers_own_names_do_not() {
        let sdk =
            |name: &str| format!("github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema.{name}(0x1) ");
        let own = "a.io/terraform-provider-acme/disk.ReadResource(0x1) ";
        let phase =
            |frames: &[&str]| phase(&format!("{own}{}", frames.iter().map(|it| sdk(it)).collect::<String>()));
        assert_eq!(phase(&[]), None);
        assert_eq!(
            phase(&["(*Resource).read", "(*GRPCProviderServer).ReadResource"]),
            Some(Phase::BeforeChange)
        );
        assert_eq!(phase(&["(*Resource).Refresh", "(*Resource).Apply"]), Some(Phase::Change(None)));
        let created = Phase::Change(Some(crate::paste::Action::Create));
        assert_eq!(phase(&["(*Resource).create", "(*Resource).Apply"]), Some(created));
    }
}
