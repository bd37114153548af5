//! Figures as the rows of a Markdown table.

use super::{Figures, Workload};

pub(crate) const HEADING: &str = "\
| Workload | Subject | Outside | Loop | Cpu | Peak memory | AWS calls | Outcome |
|---|---|--:|--:|--:|--:|--:|---|";

pub(crate) fn row(workload: &Workload, subject: &str, figures: &Result<Figures, String>) -> String {
    let cells = match figures {
        Ok(figures) => {
            let [outside, in_loops, cpu] =
                times(figures).map(|time| time.map(seconds).unwrap_or_default());
            let (memory, calls) = (figures.peak_memory >> 20, rounded(figures.aws_calls));
            format!(
                "{outside} | {in_loops} | {cpu} | {memory} MiB | {calls} | {}",
                outcome(figures)
            )
        }
        Err(reason) => format!("| | | | | not measured: {}", cell(reason)),
    };
    format!("| {} | {} | {cells} |", workload.name, cell(subject))
}

/// How many times more the best of the rivals takes, in each column by itself.
pub(crate) fn ratio_row(own: &Figures, rivals: &[Figures]) -> String {
    let costs = |figures: &Figures| {
        let [outside, in_loops, cpu] = times(figures);
        [outside, in_loops, cpu, Some(figures.peak_memory as f64)]
    };
    let ratios = [0, 1, 2, 3].map(|column| {
        let best = rivals.iter().filter_map(|rival| costs(rival)[column]).min_by(f64::total_cmp)?;
        Some(format!("**{}×**", rounded(best / costs(own)[column]?)))
    });
    format!("| | **ratio** | {} | | |", ratios.map(Option::unwrap_or_default).join(" | "))
}

fn times(figures: &Figures) -> [Option<f64>; 3] {
    [figures.outside_seconds, figures.loop_seconds, Some(figures.cpu_seconds)]
}

fn outcome(figures: &Figures) -> String {
    let parts = [
        figures.ordered.map(|nodes| format!("{nodes} ordered")),
        figures
            .unneeded
            .map(|(unneeded, examined)| format!("{examined} examined, {unneeded} unneeded")),
        figures.left_over.map(|pods| {
            if pods == 0 { "all pods fit".to_owned() } else { format!("{pods} pods not placed") }
        }),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

fn seconds(time: f64) -> String {
    if time < 1.0 { format!("{} ms", rounded(time * 1e3)) } else { format!("{} s", rounded(time)) }
}

/// More digits would be noise.
fn rounded(number: f64) -> String {
    let text = format!("{number:.*}", usize::from(number < 20.0));
    text.trim_end_matches(".0").to_owned()
}

fn cell(text: &str) -> String {
    crate::source::plain(text).replace('\n', " ").replace('|', "\\|")
}
