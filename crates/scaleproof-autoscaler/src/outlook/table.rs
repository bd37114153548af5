//! An outlook as text.

use std::error::Error;
use std::io::{self, Write};

use tabwriter::TabWriter;

use super::{Outlook, PodVerdict, counted};

/// Where nodes were asked about, it shows those alone. The summary and the gaps come last, where a
/// terminal leaves them in view.
pub(super) fn render(outlook: &Outlook) -> Result<String, Box<dyn Error>> {
    let mut out = TabWriter::new(Vec::new());
    let is_shown = |node| outlook.explained.is_empty() || outlook.explained.contains_key(node);
    if outlook.explained.is_empty() {
        section(&mut out, ["GROUP", "CHANGE"], outlook.group_changes())?;
    }
    let removals = outlook.removals.iter().filter(|going| is_shown(&going.node)).map(|going| {
        [&*going.node, &going.group, &going.pods.len().to_string(), &going.why.message]
            .map(String::from)
    });
    section(&mut out, ["NODE TO REMOVE", "GROUP", "EVICTIONS", "WHEN"], removals)?;
    let staying = outlook.staying.iter().filter(|each| is_shown(&each.node));
    let staying =
        staying.map(|each| [&each.node, each.group.as_deref().unwrap_or("-"), &each.why.message]);
    section(&mut out, ["NODE THAT STAYS", "GROUP", "WHY"], staying)?;
    if outlook.explained.is_empty() {
        section(&mut out, ["POD THAT WAITS", "WHY"], outlook.waiting.iter().map(pod_row))?;
    }
    for (node, pods) in &outlook.explained {
        let (title, none) =
            (format!("POD ON {node}"), pods.is_empty().then_some(["-", "it has no pod"]));
        section(
            &mut out,
            [&title, "IF THE NODE WERE REMOVED"],
            pods.iter().map(pod_row).chain(none),
        )?;
    }
    for gap in &outlook.gaps {
        writeln!(out, "Gap: {}.\n     {}.\n", plain(&gap.problem), plain(&gap.remedy))?;
    }
    let grown = outlook.scale_ups.iter().map(|each| u64::from(each.to.saturating_sub(each.from)));
    let created = outlook.group_creations.iter().map(|each| u64::from(each.desired));
    writeln!(
        out,
        "As of {:.0}: {} to add, {} to remove, {} staying, {} waiting, {}",
        outlook.at,
        counted(grown.chain(created).sum::<u64>(), "node"),
        outlook.removals.len(),
        outlook.staying.len(),
        counted(outlook.waiting.len(), "pod"),
        counted(outlook.gaps.len(), "gap"),
    )?;
    Ok(String::from_utf8(out.into_inner()?)?)
}

fn pod_row(verdict: &PodVerdict) -> [&str; 2] {
    [&verdict.pod, &verdict.why.message]
}

/// Writes nothing if there is no row.
fn section<const N: usize>(
    out: &mut impl Write,
    headings: [&str; N],
    rows: impl Iterator<Item = [impl AsRef<str>; N]>,
) -> io::Result<()> {
    let mut rows = rows.map(|row| row.map(|cell| plain(cell.as_ref()))).peekable();
    if rows.peek().is_some() {
        std::iter::once(headings.map(plain))
            .chain(rows)
            .try_for_each(|row| writeln!(out, "{}", row.join("\t")))?;
        writeln!(out)?;
    }
    Ok(())
}

/// Text from a dump, with nothing in it that a terminal or the table would obey.
pub(crate) fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}
