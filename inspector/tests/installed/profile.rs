//! `perigee profile`, against shares that the scripts measure themselves.

use crate::support::*;

/// Profiles `script`, and asserts that the stacks that `belong` to each name it prints have its share.
fn assert_shares(
    options: &[&str],
    script: &str,
    variable: (&str, &str),
    belong: fn(&str, &str) -> bool,
) {
    let file = scratch(&format!("{script}.folded"));
    let mut command = perigee(
        &[&["profile", "--rate", "3000", "-o", &file], options, &["--", &HOST, script]].concat(),
    );
    let report = Outcome::of(command.env(variable.0, variable.1)).success();
    let folded = std::fs::read_to_string(file).unwrap();
    let weighted = |line| {
        str::rsplit_once(line, [' ', '\t'])
            .map(|(name, weight)| (name, weight.parse::<f64>().unwrap()))
    };
    let stacks: Vec<_> = folded.lines().filter_map(weighted).collect();
    let spent: Vec<_> =
        report.lines().filter_map(|line| weighted(line.strip_prefix("spent\t")?)).collect();
    let sum = |items: &[(&str, f64)]| items.iter().map(|it| it.1).sum::<f64>();
    assert!(spent.len() >= 3, "{report}");
    for &(name, amount) in &spent {
        let own: Vec<_> = stacks.iter().copied().filter(|it| belong(it.0, name)).collect();
        let (expected, found) = (100.0 * amount / sum(&spent), 100.0 * sum(&own) / sum(&stacks));
        println!("{script} with {variable:?}: {name} has {expected:.1}%, and got {found:.1}%");
        assert!((expected - found).abs() <= 5.0, "{report}{folded}");
    }
}

#[test]
fn time_goes_to_the_right_functions() {
    for jit in ["0", "1"] {
        assert_shares(&[], "shares.lua", ("PERIGEE_JIT", jit), |stack, name| {
            stack.rsplit(';').next().unwrap().starts_with(name)
        });
    }
}

#[test]
fn bytes_go_to_the_right_lines() {
    for variable in [("PERIGEE_JIT", "0"), ("PERIGEE_JIT", "1"), ("OWN_ALLOCATOR", "1")] {
        assert_shares(&["--alloc"], "allocations.lua", variable, |stack, line| {
            stack.contains(&format!("line ({line})"))
        });
    }
}
