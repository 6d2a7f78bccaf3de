//! Errors to try on the paste page. A version is part of the text, so that it goes when the text is replaced.

pub struct Example {
    pub label: &'static str,
    pub text: &'static str,
}

pub const EXAMPLES: &[Example] = &[
    Example {
        label: "A value that came back empty",
        text: r#"- Using previously-installed stackitcloud/stackit v0.35.0
module.platform.stackit_ske_cluster.main: Creating...
╷
│ Error: Provider produced inconsistent result after apply
│
│ When applying changes to module.platform.stackit_ske_cluster.main, provider
│ "provider[\"registry.terraform.io/stackitcloud/stackit\"]" produced an
│ unexpected new value: .node_pools[3].taints[0].value: was null, but now
│ cty.StringVal("").
╵"#,
    },
    Example {
        label: "A plan that changed during apply",
        text: r#"- Using previously-installed hashicorp/google-beta v4.37.0

Error: Provider produced inconsistent final plan

When expanding the plan for google_container_cluster.primary to include new
values learned so far during apply, provider
"registry.opentofu.org/hashicorp/google-beta" produced an invalid new value
for .node_pool_defaults: block count changed from 0 to 1."#,
    },
    Example {
        label: "A plugin crash",
        text: "Stack trace from the terraform-provider-github_v5.23.0 plugin:

panic: runtime error: invalid memory address or nil pointer dereference

goroutine 88 [running]:
github.com/integrations/terraform-provider-github/v5/github.resourceGithubRepositoryEnvironmentRead(0xc000412000)

Error: The terraform-provider-github_v5.23.0 plugin crashed!",
    },
    Example {
        label: "A replacement that nobody asked for",
        text: r#"  # acme_subnet.private must be replaced
-/+ resource "acme_subnet" "private" {
      ~ id         = "7f3a" -> (known after apply)
      ~ network_id = "/Networks/Main" -> "/networks/main" # forces replacement
    }"#,
    },
    Example {
        label: "An error that nobody has reported",
        text: r#"acme_policy.access["eu"]: Modifying... [id=42]

Error: Provider produced inconsistent result after apply

When applying changes to acme_policy.access["eu"], provider
"provider[\"registry.terraform.io/example/acme\"]" produced an unexpected new
value: .document: was cty.StringVal("{\"effect\":\"allow\",\"actions\":[\"read\"]}"),
but now cty.StringVal("{\"actions\":[\"read\"],\"effect\":\"allow\"}")."#,
    },
];
