//! What a configuration declares: resources, module calls and the providers that it requires.

mod json;
mod settings;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use settings::{Setting, Settings};

use super::hcl::{Block, Body, Expression};
use super::{Mode, Provider, SyntaxError, Version};

/// Of one file, or of all the files of a module.
#[derive(Debug, Default)]
pub struct Configuration {
    pub resources: Vec<Arc<Resource>>,
    pub modules: Vec<ModuleCall>,
    /// By local name.
    pub providers: BTreeMap<String, Requirement>,
    /// Whether it configures a backend or a provider, as only a root should.
    pub has_root_settings: bool,
}

#[derive(Debug, Clone)]
pub struct Place {
    pub file: Arc<str>,
    pub line: usize,
}

#[derive(Debug, Clone)]
pub struct Resource {
    pub mode: Mode,
    pub resource_type: String,
    pub name: String,
    /// The local name from the `provider` argument, if there is one.
    provider: Option<String>,
    pub settings: Settings,
    pub place: Place,
}

#[derive(Debug, Clone)]
pub struct ModuleCall {
    pub name: String,
    /// `None` unless it is literal.
    pub source: Option<String>,
    /// The `providers` argument: the module's local names, each with the caller's.
    pub providers: Option<Vec<(String, String)>>,
}

#[derive(Debug, Clone)]
pub struct Requirement {
    pub source: Option<Provider>,
    /// The one version that its constraint allows.
    pub pin: Option<Version>,
    pub place: Place,
}

impl Resource {
    /// One whose block was not read, so that it may set anything.
    pub fn unread(mode: Mode, resource_type: &str, name: &str, place: Place) -> Self {
        let (resource_type, name) = (resource_type.into(), name.into());
        Self { mode, resource_type, name, provider: None, settings: Settings::unread(), place }
    }

    /// The local name of the provider that serves this resource.
    pub fn provider_name(&self) -> &str {
        self.provider.as_deref().or(self.resource_type.split('_').next()).unwrap_or_default()
    }
}

impl Requirement {
    fn new(source: Option<&str>, constraint: Option<&str>, place: Place) -> Self {
        let exact = |part: &str| part.trim().trim_start_matches('=').parse().ok();
        let pin = constraint.and_then(|constraint| constraint.split(',').find_map(exact));
        Self { source: source.and_then(|source| source.parse().ok()), pin, place }
    }
}

impl Configuration {
    /// Reads a `.tf` or `.tofu` file.
    pub fn from_hcl(text: &str, file: &str) -> Result<Self, SyntaxError> {
        let (body, file) = (Body::parse(text)?, Arc::<str>::from(file));
        let mut found = Self::default();
        // A `check` block may hold a data source of its own.
        let scoped = body.blocks_of("check").flat_map(|check| &check.body.blocks);
        for block in body.blocks.iter().chain(scoped) {
            found.add(block, Place { file: Arc::clone(&file), line: block.line });
        }
        Ok(found)
    }

    fn add(&mut self, block: &Block, place: Place) {
        let body = &block.body;
        let text = |name: &str| body.attribute(name).and_then(Expression::as_text);
        let mode = Mode::ALL.into_iter().find(|mode| mode.keyword() == block.kind);
        match (mode, block.kind.as_str(), &block.labels[..]) {
            (Some(mode), _, [resource_type, name]) => {
                let provider = body.attribute("provider").and_then(Expression::first_name).map(Into::into);
                let mut settings = Settings::default();
                settings.add_body(body);
                let (resource_type, name) = (resource_type.clone(), name.clone());
                self.resources.push(Arc::new(Resource {
                    mode,
                    resource_type,
                    name,
                    provider,
                    settings,
                    place,
                }));
            }
            (_, "module", [name]) => {
                let pair = |(inner, outer): &(Expression, Expression)| {
                    Some((inner.first_name()?.into(), outer.first_name()?.into()))
                };
                let providers =
                    body.attribute("providers").map(|it| it.members().iter().filter_map(pair).collect());
                self.modules.push(ModuleCall {
                    name: name.clone(),
                    source: text("source").map(Into::into),
                    providers,
                });
            }
            (_, "provider", [name]) => {
                self.has_root_settings = true;
                self.require(name, &Requirement::new(None, text("version"), place));
            }
            (_, "terraform", []) => self.add_terraform_block(body, &place.file),
            _ => {}
        }
    }

    fn add_terraform_block(&mut self, body: &Body, file: &Arc<str>) {
        self.has_root_settings |=
            body.blocks.iter().any(|block| ["backend", "cloud"].contains(&&*block.kind));
        for required in body.blocks_of("required_providers") {
            for (name, value) in &required.body.attributes {
                let member = |name: &str| value.member(name).and_then(Expression::as_text);
                let place = Place { file: Arc::clone(file), line: required.line };
                self.require(
                    name,
                    &Requirement::new(member("source"), member("version").or(value.as_text()), place),
                );
            }
        }
    }

    fn require(&mut self, name: &str, new: &Requirement) {
        let known = self.providers.entry(name.into()).or_insert_with(|| new.clone());
        known.source = known.source.take().or_else(|| new.source.clone());
        if known.pin.is_none() && new.pin.is_some() {
            (known.pin, known.place) = (new.pin.clone(), new.place.clone());
        }
    }

    /// Adds another file of the same module.
    pub fn extend(&mut self, file: &Self) {
        self.resources.extend(file.resources.iter().cloned());
        self.modules.extend(file.modules.iter().cloned());
        file.providers.iter().for_each(|(name, requirement)| self.require(name, requirement));
        self.has_root_settings |= file.has_root_settings;
    }

    /// Merges an override file into what the other files declare.
    pub fn override_with(&mut self, file: &Self) {
        let key = |it: &Resource| (it.mode, it.resource_type.clone(), it.name.clone());
        let changes: BTreeMap<_, _> = file.resources.iter().map(|change| (key(change), change)).collect();
        for resource in &mut self.resources {
            let Some(change) = changes.get(&key(resource)) else { continue };
            let resource = Arc::make_mut(resource);
            resource.provider = change.provider.clone().or(resource.provider.take());
            resource.settings.override_with(&change.settings);
        }
        for call in &mut self.modules {
            let Some(change) = file.modules.iter().find(|change| change.name == call.name) else { continue };
            call.source = change.source.clone().or(call.source.take());
            call.providers = change.providers.clone().or(call.providers.take());
        }
        // A `provider` block that sets neither leaves the requirement as it is.
        let required = file.providers.iter().filter(|(_, it)| it.source.is_some() || it.pin.is_some());
        self.providers.extend(required.map(|(name, requirement)| (name.clone(), requirement.clone())));
        self.has_root_settings |= file.has_root_settings;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_exact_constraint_is_a_pin() {
        for (constraint, pin) in [
            ("5.31.0", "5.31.0"),
            ("= 5.31", "5.31"),
            (">= 5.0, =5.2.0", "5.2.0"),
            ("~> 5.31.0", ""),
            (">= 5.31.0", ""),
            ("!= 5.31.0", ""),
        ] {
            let place = Place { file: "a.tf".into(), line: 1 };
            assert_eq!(Requirement::new(None, Some(constraint), place).pin, pin.parse().ok(), "{constraint}");
        }
    }
}
