//! Pulumi's diagnostics. Most of its packages wrap a Terraform provider, which a type token gives away.

use super::{Line, Origin, Section};
use crate::terraform::{Mode, ResourceAddress, head};

/// Packages that wrap the provider of the same name. Others are Pulumi's own, or can't be told from those.
const WRAPPING: &str = "aiven akamai alicloud argocd artifactory auth0 authentik aws azuread azuredevops buildkite civo \
    cloudamqp cloudflare cloudinit consul databricks datadog dbtcloud digitalocean dnsimple docker ec exoscale fastly \
    github gitlab grafana harbor harness hcloud kafka keycloak kong libvirt linode mailgun meraki minio mongodbatlas \
    mysql netlify newrelic nomad ns1 oci okta openstack opsgenie ovh pagerduty postgresql rabbitmq rancher2 random \
    scaleway sentry signalfx slack snowflake splunk spotinst stackit sumologic tailscale talos tls unifi vault vercel \
    vsphere vultr yandex zitadel";

const RENAMED: &[(&str, &str)] = &[("azure", "azurerm"), ("confluentcloud", "confluent"), ("gcp", "google")];

/// How the resource types of a package's modules start. In other modules the token does not tell.
const MODULES: &[(&str, &str, Naming)] = &[
    (
        "aws",
        "acm appautoscaling athena autoscaling backup batch cloudformation cloudfront cloudwatch codebuild cognito \
         dynamodb ecr ecs efs eks elasticache glue iam kinesis kms lambda msk opensearch organizations redshift route53 \
         s3 sagemaker secretsmanager sfn sns sqs ssm wafv2",
        Naming::WithModule,
    ),
    (
        "google",
        "bigquery bigtable compute container dataproc dns firestore kms logging monitoring pubsub redis spanner sql storage",
        Naming::WithModule,
    ),
    ("azurerm", "cosmosdb dns mssql postgresql redis servicebus storage", Naming::WithModule),
    ("azurerm", "appservice compute containerservice core network", Naming::WithoutModule),
];

/// Much-used types that follow no rule of their module.
const IRREGULAR: &[(&str, &str, &str)] = &[
    (
        "ec2",
        "Eip Instance InternetGateway LaunchTemplate NatGateway Route RouteTable SecurityGroup Subnet Vpc",
        "aws_",
    ),
    ("lb", "Listener ListenerRule TargetGroup", "aws_lb_"),
    ("rds", "Cluster ClusterInstance GlobalCluster", "aws_rds_"),
    ("rds", "Instance OptionGroup ParameterGroup Proxy SubnetGroup", "aws_db_"),
];

#[derive(Clone, Copy)]
enum Naming {
    WithModule,
    WithoutModule,
}

/// What Pulumi prints after its diagnostics.
const CLOSINGS: &[&str] = &["Outputs:", "Resources:", "Duration:"];

/// The lines under `aws:s3:Bucket (logs):`.
pub(super) fn section<'a>(lane: &[Line<'a>]) -> Option<Section<'a>> {
    let (heading, rest) = lane.split_first()?;
    if let Some((row, message)) = heading.text.split_once(" failed** error: ") {
        // A row of the table of progress: ` +  aws:s3:Bucket logs **creating failed** error: …`.
        let origin = row.split(' ').find_map(origin_by_token)?;
        return Some(Section { origin, length: 1, lines: vec![heading.error(message)] });
    }
    let origin = origin_by_heading(&heading.text)?;
    let ends = |line: &&Line<'_>| {
        origin_by_heading(&line.text).is_some()
            || CLOSINGS.iter().any(|closing| line.text.starts_with(closing))
    };
    let lines: Vec<_> = rest.iter().take_while(|line| !ends(line)).cloned().collect();
    Some(Section { origin, length: 1 + lines.len(), lines })
}

fn origin_by_heading(line: &str) -> Option<Origin> {
    let (token, _name) = line.trim().strip_suffix("):")?.split_once(" (")?;
    origin_by_token(token)
}

/// From `urn:pulumi:STACK::PROJECT::PARENT$TOKEN::NAME`.
pub(super) fn origin_by_urn(text: &str) -> Option<Origin> {
    let (_, urn) = head(text, 2000).split_once("urn:pulumi:")?;
    origin_by_token(urn.split("::").nth(2)?.rsplit('$').next()?)
}

/// From `aws:s3:Bucket` or `aws:s3/bucket:Bucket`.
fn origin_by_token(token: &str) -> Option<Origin> {
    let [package, module, name] = token.splitn(4, ':').collect::<Vec<_>>()[..] else { return None };
    if !token.chars().all(|c| c.is_ascii_alphanumeric() || ":/-_.".contains(c)) {
        return None;
    }
    // A provider's own configuration has a token too.
    let (package, name) = if module == "providers" { (name, None) } else { (package, Some(name)) };
    let renamed = RENAMED.iter().find(|(theirs, _)| *theirs == package).map(|(_, ours)| *ours);
    let provider = renamed.or_else(|| WRAPPING.split(' ').find(|wrapping| *wrapping == package));
    let resource_type = provider.zip(name).and_then(|(provider, name)| resource_type(provider, module, name));
    Some(Origin {
        resource: resource_type.map(|name| ResourceAddress::of_type(&name, Mode::Managed)),
        provider: provider.and_then(|name| name.parse().ok()),
        call: None,
        is_bridged: true,
    })
}

fn resource_type(provider: &str, module: &str, name: &str) -> Option<String> {
    let module = module.split('/').next()?;
    let is_it = |(own, names, start): &&(&str, &str, &str)| {
        *own == module && start.starts_with(provider) && names.split(' ').any(|it| it == name)
    };
    if let Some((.., start)) = IRREGULAR.iter().find(is_it) {
        return Some(format!("{start}{}", snake_case(name)));
    }
    let listed = MODULES
        .iter()
        .find(|(own, modules, _)| *own == provider && modules.split(' ').any(|it| it == module));
    let naming =
        listed.map(|(.., naming)| *naming).or((module == "index").then_some(Naming::WithoutModule))?;
    // Pulumi adds this where it keeps an older resource of the same name.
    let name = if provider == "aws" { name.trim_end_matches("V2") } else { name };
    Some(match naming {
        Naming::WithModule => format!("{provider}_{module}_{}", snake_case(name)),
        Naming::WithoutModule => format!("{provider}_{}", snake_case(name)),
    })
}

fn snake_case(name: &str) -> String {
    crate::terraform::humps(name).map(str::to_lowercase).collect::<Vec<_>>().join("_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_gives_only_what_it_is_sure_of() {
        for (token, provider, resource_type) in [
            ("aws:s3:BucketLifecycleConfigurationV2", "aws", "aws_s3_bucket_lifecycle_configuration"),
            ("aws:elasticache/replicationGroup:ReplicationGroup", "aws", "aws_elasticache_replication_group"),
            ("aws:rds:Instance", "aws", "aws_db_instance"),
            ("aws:ec2:Fleet", "aws", ""),
            ("gcp:compute:URLMap", "google", "google_compute_url_map"),
            ("azure:containerservice:KubernetesCluster", "azurerm", "azurerm_kubernetes_cluster"),
            ("cloudflare:index/dnsRecord:DnsRecord", "cloudflare", "cloudflare_dns_record"),
            ("pulumi:providers:gcp", "google", ""),
            ("azure-native:storage:StorageAccount", "", ""),
            ("kubernetes:apps/v1:Deployment", "", ""),
            ("shop:index:Checkout", "", ""),
        ] {
            let origin = origin_by_token(token).unwrap();
            let found_type = origin.resource.map(|address| address.resource_type).unwrap_or_default();
            let found_provider = origin.provider.map(|provider| provider.to_string()).unwrap_or_default();
            assert_eq!((found_provider.as_str(), found_type.as_str()), (provider, resource_type), "{token}");
        }
    }
}
