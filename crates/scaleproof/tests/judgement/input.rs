//! Feature files and profiles, as people really write and save them.

use std::path::Path;

use scaleproof::{Capability, Interrupt, Profile, Runner, Source, Subject, Suite, Verdict};

use crate::{reference, run_steps};

const FEATURE: &str = r#"@core
Feature: Mine
  Scenario: An idle node goes
    Given the groups:
      | name    | nodes |
      | general | 1     |
    When the autoscaler starts
    Then node "general-1" is removed
"#;

fn feature(text: &str) -> Result<Suite, String> {
    Source::new("my.feature", text)
        .and_then(|source| Suite::parse(&[source]))
        .map_err(|error| error.to_string())
}

fn profile(text: &str) -> Result<Profile, String> {
    Source::new("my.yaml", text)
        .and_then(|source| Profile::parse(&source, Path::new("")))
        .map_err(|error| error.to_string())
}

#[test]
fn a_feature_means_the_same_however_it_was_saved() {
    let trace = |text: &str| reference(1).run(&feature(text).unwrap().scenarios()[0]).trace;
    let clean = trace(FEATURE);
    for saved in [
        format!("\u{feff}{FEATURE}"),
        FEATURE.replace('\n', "\r\n"),
        FEATURE.replace("  ", "\t"),
        FEATURE.replace('\n', " \n"),
        FEATURE.replace("autoscaler starts", "autoscaler   starts"),
        FEATURE.trim_end().to_owned(),
        format!("# A comment\n\n{FEATURE}\n\n"),
    ] {
        assert!(trace(&saved) == clean, "{saved:?}");
    }
}

#[test]
fn a_mistake_in_a_feature_is_reported_at_its_line() {
    let objects = |yaml: &str| format!("And the objects:\n\"\"\"\n{yaml}\n\"\"\"\nWhen");
    for (right, wrong, expected) in [
        (
            "is removed",
            "is remvoed",
            "my.feature:8: unknown step `node \"general-1\" is remvoed`\n  the nearest is `node {string} is removed`",
        ),
        ("Given", "Gvien", "my.feature:4: `Gvien the groups:` would be read as a description"),
        (
            "Scenario:",
            "Scenaro:",
            "my.feature:4: `Given the groups:` would be read as a description",
        ),
        ("    When", "    Wehn", "my.feature:7: this is not Gherkin"),
        ("| nodes |", "| node  |", "my.feature:5: unknown column `node`"),
        ("| nodes |", "| name  |", "my.feature:5: the column `name` appears twice"),
        ("| 1     |", "| one   |", "my.feature:6: in column `nodes`, `one` is not a whole number"),
        (
            "| 1     |",
            "| 99999999999 |",
            "my.feature:6: in column `nodes`, `99999999999` is not a whole number from 0 to 10000",
        ),
        ("| 1     |", "| 1 | 2 |", "my.feature:6: this row has more cells than the header"),
        ("| 1     |", "|", "my.feature:6: this row has fewer cells than the header"),
        ("| general |", "| --evil |", "my.feature:6: in column `name`, `--evil` is not a name"),
        (
            "    When the autoscaler starts\n",
            "",
            "my.feature:7: this step cannot come before `the autoscaler starts`",
        ),
        (
            "    Then node \"general-1\" is removed\n",
            "",
            "my.feature:3: this scenario checks nothing",
        ),
        ("is removed\n", "is removed\n      | a |\n", "my.feature:8: this step takes no table"),
        (
            "is removed\n",
            "is removed\n    Examples:\n      | a |\n",
            "my.feature:9: these examples have no rows",
        ),
        (
            "    When",
            "    And the setting \"unneded-time\" is \"1m\"\n    When",
            "my.feature:7: unknown setting `unneded-time`",
        ),
        (
            "    When",
            "    And the setting \"unneeded-time\" is \"soon\"\n    When",
            "my.feature:7: `soon` is not a duration",
        ),
        (
            "@core",
            "@core @placeholder",
            "my.feature:3: the tag @placeholder is nearly @placeholders",
        ),
        ("@core", "@Core", "my.feature:3: the tag @Core is nearly @core"),
        ("\n", "\r", "my.feature: save the file with LF or CRLF line ends"),
        ("    When", "    And the objects:\n    When", "my.feature:7: this step needs YAML"),
        (
            "    When",
            &objects("kind: Secret"),
            "my.feature:7: the kind \"Secret\" cannot be staged",
        ),
        ("    When", &objects("kind: Pod\nspec: [\n"), "my.feature:10: "),
        (
            "    When",
            &objects(
                "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {nodeSelecter: {a: b}}}",
            ),
            "my.feature:7: unknown field `spec.nodeSelecter`",
        ),
        (FEATURE, "", "my.feature:1: this is not Gherkin"),
        (FEATURE, "Feature: Empty\n", "my.feature:1: this feature has no scenario"),
    ] {
        let error = feature(&FEATURE.replace(right, wrong))
            .err()
            .unwrap_or_else(|| panic!("{wrong:?} was accepted"));
        assert!(error.starts_with(expected), "{wrong:?} gave: {error}");
    }
}

#[test]
fn yaml_in_a_feature_means_the_same_however_it_was_saved() {
    let deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  replicas: 2\n  \
        selector: {matchLabels: {app: web}}\n  template:\n    metadata: {labels: {app: web}}\n    \
        spec: {containers: [{name: c, image: c, resources: {requests: {cpu: 3}}}]}";
    let yaml =
        format!("apiVersion: v1\nkind: Namespace\nmetadata: {{name: shop}}\n---\n{deployment}");
    let text = FEATURE
        .replace("    When", &format!("And the objects:\n\"\"\"\n{yaml}\n\"\"\"\nWhen"))
        .replace("node \"general-1\" is removed", "group \"general\" grows to 2 nodes");
    for saved in [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\n    "),
        text.replace("\"\"\"\napi", "\"\"\"yaml\n---\napi").replace('\n', "\n  "),
        text,
    ] {
        let report = reference(1).run(&feature(&saved).unwrap().scenarios()[0]);
        assert_eq!(report.verdict, Verdict::Passed, "{saved:?}");
    }
}

#[test]
fn an_oversized_file_is_refused() {
    assert!(feature(&"\n".repeat(6000)).err().unwrap().contains("over the limit"));
    assert!(profile(&"#".repeat(300_000)).err().unwrap().contains("over the limit"));
}

#[test]
fn a_profile_means_the_same_however_it_was_saved() {
    let yaml = "name: fork\nextends: reference\ncapabilities: [placeholders]\nenv:\n  RETRIES: 3\n";
    let json = r#"{"name": "fork", "extends": "reference", "capabilities": ["placeholders"], "env": {"RETRIES": "3"}}"#;
    let clean = format!("{:?}", profile(yaml).unwrap());
    for saved in [
        format!("\u{feff}{yaml}"),
        yaml.replace('\n', "\r\n"),
        format!("---\n{yaml}"),
        json.to_owned(),
    ] {
        assert!(format!("{:?}", profile(&saved).unwrap()) == clean, "{saved:?}");
    }
    let fork = profile(yaml).unwrap();
    assert!(fork.declares(Capability::Placeholders) && !fork.declares(Capability::AtomicGroups));
}

#[test]
fn a_mistake_in_a_profile_is_reported_with_its_cause() {
    for (text, expected) in [
        ("name: a\ncapabilites: []", "my.yaml:2: unknown field `capabilites`"),
        ("name: a\ncapabilities: [atomic]", "my.yaml:2: unknown variant `atomic`"),
        (
            "name: a\nargs:\n  - --ok\n  - --x=${kubconfig}",
            "my.yaml:4: unknown variable `kubconfig`",
        ),
        ("name: a\nfloors:\n  scan-interval: fast", "my.yaml:3: `fast` is not a duration"),
        ("name: a\nrelations:\n  - scan-interval > 1s", "my.yaml:3: a relation has the form"),
        ("name: a\nfiles:\n  ../escape: text", "my.yaml:3: `../escape` is not a plain file name"),
        ("name: a\nargs: [unclosed", "my.yaml:2: "),
        ("name: a\n---\nname: b", "my.yaml:3: "),
        (
            "name: a\nextends: reference\nargs: [--scale-down-unneeded-time=1s]",
            "my.yaml: the profile sets --scale-down-unneeded-time",
        ),
        ("command: a", "my.yaml: the profile has no `name`"),
        ("name: a\nextends: nothing", "my.yaml: cannot extend nothing: there is no such file"),
        (
            "name: a\nextends: cluster-autoscaler\nfloors: {provision-time: 3s}",
            "my.yaml: at compressed settings, `provision-time >= group-cache + boot-time + 5s` does not hold",
        ),
    ] {
        let error = profile(text).err().unwrap_or_else(|| panic!("{text:?} was accepted"));
        assert!(error.starts_with(expected), "{text:?} gave: {error}");
    }
}

#[test]
fn a_scenario_is_skipped_for_a_setting_or_tag_that_the_profile_lacks() {
    let bare = Subject::reference(
        profile("name: bare\nargs: ['--nodes=${group.min}:${group.max}:${group.name}']").unwrap(),
    );
    let runner = Runner::new(bare.unwrap(), 1, Interrupt::default());
    for (given, reason) in [
        ("the setting \"unneeded-cap\" is \"3\"", "needs the setting unneeded-cap"),
        ("the groups:\n| name | kind |\n| a | atomic |", "needs group tags for atomic"),
    ] {
        let steps = format!(
            "Given {given}\nWhen the autoscaler starts\nThen the autoscaler creates a group"
        );
        let verdict = run_steps(&runner, &steps).verdict;
        assert!(matches!(&verdict, Verdict::Skipped(why) if why.starts_with(reason)), "{verdict}");
    }
}
