# An answer or an audit report as workflow commands. A step may have ten of each level.

def data: gsub("%"; "%25") | gsub("\r"; "%0D") | gsub("\n"; "%0A");
def property: tostring | data | gsub(":"; "%3A") | gsub(","; "%2C");
def command:
  "::\(.level) \([.properties | to_entries[] | "\(.key)=\(.value | property)"] | join(","))::\(.text | data)";
def lines: map(values) | join("\n");

def of_the_run:
  .rerun | values
  | {level: (if .safety == "safe" then "notice" else "error" end), properties: {title: "Safe to run again?"}, text: .headline};

# In a log of several units, it is not known which folder a file is in.
def place:
  (select(.units == []) | .source // "" | capture("^(?<file>.+) line (?<line>[0-9]+)")
   | .file = ("\($directory)/\(.file)" | ltrimstr("./"))) // {};

def of_errors:
  .diagnostics[]? | select(.status | IN("known", "unknown", "unclear"))
  | (if .status == "known" then .matches[0] else null end) as $bug
  | {
      level: (if .status == "known" then "error" else "warning" end),
      properties: ({title: ($bug.title // .resource_type // "Terrata")} + place),
      text: ([.headline, $bug.url] | lines)
    };

def of_changes:
  .changes[]? | select(.is_suspect) | {level: "warning", properties: {title: (.resource_type // "Terrata")}, text: .headline};

def of_findings:
  .findings[]? | select(.verdict == "affected")
  | {
      level: "error",
      properties: ({title} + (.locations[0] | if . then {file: (.file | ltrimstr("./")), line} else {} end)),
      text: ([
        "\(.provider) \(.version) has the known bug \(.id).",
        (if .fixed_in then "Fixed in \(.fixed_in)\(if .fix_certainty == "inferred" then " (inferred)" else "" end)." else "No fix is on record." end),
        .url
      ] | lines)
    };

def of_gaps: select(.is_complete == false) | {level: "warning", properties: {title: "Terrata"}, text: .headline};

[of_the_run, of_gaps, of_errors, of_changes, of_findings] | group_by(.level)[][:10][] | command
