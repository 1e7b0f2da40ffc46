//! The tree of constructs, and the branches that enter and leave them.

use spirule_engine::Findings;
use spirule_spirv::op;

use super::{NONE, Roles, Structure, label, switches};
use crate::native::clause;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Function,
    Selection,
    Switch,
    Case,
    Loop,
    Continue,
}

/// Constructs name each other by their places in [`Tree::constructs`], where 0 is the function around them all.
#[derive(Clone, Copy)]
struct Construct {
    kind: Kind,
    /// The block with the merge instruction.
    header: u32,
    /// The first block: the header, a case's target, or a continue target.
    start: u32,
    /// The innermost loop or continue construct, and the innermost switch inside that. Either may be itself.
    in_loop: u32,
    in_switch: u32,
    in_continue: u32,
    depth: u32,
}

struct Tree<'a> {
    structure: &'a Structure<'a>,
    constructs: Vec<Construct>,
    /// For each block: its innermost construct, without and with the one that it is the header of.
    outer: Vec<u32>,
    inner: Vec<u32>,
    /// From one case's target to another's, and the block that branches.
    fall_throughs: Vec<[u32; 3]>,
}

pub(super) fn check(structure: &Structure, findings: &mut Findings, is_sound: &[bool]) {
    let (context, blocks) = (structure.context, structure.context.facts.blocks());
    let function = Construct {
        kind: Kind::Function,
        header: NONE,
        start: NONE,
        in_loop: 0,
        in_switch: 0,
        in_continue: 0,
        depth: 0,
    };
    let count =
        |has_role: fn(&Roles) -> bool| structure.roles.iter().filter(|&roles| has_role(roles)).count();
    let cases = count(|it| it.case_of != NONE);
    let mut tree = Tree {
        structure,
        constructs: Vec::with_capacity(
            1 + cases + count(|it| it.merge != NONE) + count(|it| it.continue_target != NONE),
        ),
        outer: vec![0; blocks.len()],
        inner: vec![0; blocks.len()],
        fall_throughs: Vec::with_capacity(cases),
    };
    tree.constructs.push(function);
    let order = structure.dominators.order();
    let order = order.iter().copied().filter(|&block| is_sound[blocks[block as usize].function as usize]);
    order.clone().for_each(|block| tree.place(block));
    for block in order.clone() {
        tree.check_block(findings, block);
    }
    let limit = context.options.limit("max-control-flow-nesting-depth").unwrap_or(u32::MAX);
    if let Some(block) = order.clone().find(|&block| tree.get(tree.outer[block as usize]).depth > limit) {
        findings.report(clause::nesting_limit, label(context, block), || {
            format!("constructs nest more than {limit} deep")
        });
    }
    tree.fall_throughs.sort_unstable();
    for header in tree.constructs.iter().filter(|it| it.kind == Kind::Switch).map(|it| it.header) {
        switches::check(structure, findings, header, &tree.fall_throughs);
    }
}

impl Tree<'_> {
    fn get(&self, construct: u32) -> &Construct {
        &self.constructs[construct as usize]
    }

    fn open(&mut self, kind: Kind, header: u32, start: u32, parent: u32) -> u32 {
        let (own, around) = (self.constructs.len() as u32, *self.get(parent));
        let mut construct =
            Construct { kind, header, start, depth: around.depth + u32::from(kind != Kind::Case), ..around };
        match kind {
            Kind::Loop => (construct.in_loop, construct.in_switch) = (own, 0),
            Kind::Continue => (construct.in_loop, construct.in_switch, construct.in_continue) = (own, 0, own),
            Kind::Switch => construct.in_switch = own,
            _ => {}
        }
        self.constructs.push(construct);
        own
    }

    /// A header is the immediate dominator of its merge block, its continue target and its cases.
    fn place(&mut self, block: u32) {
        let roles = self.structure.roles(block);
        let outer = self.structure.dominators.immediate(block).map_or(0, |above| {
            let (beside, within) = (self.outer[above as usize], self.inner[above as usize]);
            let declared = self.structure.roles(above);
            match block {
                _ if block == declared.merge => beside,
                _ if block == declared.continue_target => self.open(Kind::Continue, above, block, beside),
                _ if roles.case_of == above => self.open(Kind::Case, above, block, within),
                _ => within,
            }
        });
        let kind = match roles.continue_target {
            NONE if self.structure.context.facts.terminator(block).opcode() == op::Switch => Kind::Switch,
            NONE => Kind::Selection,
            target if target == block => Kind::Continue,
            _ => Kind::Loop,
        };
        self.outer[block as usize] = outer;
        self.inner[block as usize] =
            if roles.merge == NONE { outer } else { self.open(kind, block, block, outer) };
    }

    fn check_block(&mut self, findings: &mut Findings, block: u32) {
        let (structure, construct) = (self.structure, *self.get(self.inner[block as usize]));
        let targets = structure.branches.edges(block);
        if construct.in_continue != 0 && targets.is_empty() && structure.roles(block).merge == NONE {
            let (end, start) =
                (structure.context.facts.terminator(block), self.get(construct.in_continue).start);
            let message = || {
                format!(
                    "{} ends a path from the continue target {} that misses the back edge",
                    end.name(),
                    structure.name(start)
                )
            };
            findings.report(clause::back_edge_post_dominates, end, message);
        }
        for &to in targets {
            if self.is_structured(block, to, &construct) {
                continue;
            }
            if construct.kind == Kind::Case && structure.roles(to).case_of == construct.header {
                self.fall_throughs.push([construct.start, to, block]);
            } else {
                self.explain(findings, block, to, &construct);
            }
        }
    }

    #[inline]
    fn is_structured(&self, from: u32, to: u32, construct: &Construct) -> bool {
        let (own, structure) = (self.inner[from as usize], self.structure);
        let declared = |construct: u32| (construct != 0).then(|| structure.roles(self.get(construct).header));
        if let Some(roles) =
            declared(own).filter(|roles| construct.kind == Kind::Continue && roles.back_edge_block == from)
        {
            return to == construct.header || to == roles.merge;
        }
        let breaks_loop = |roles: &Roles| {
            self.get(construct.in_loop).kind == Kind::Loop
                && (to == roles.merge || to == roles.continue_target)
        };
        self.outer[to as usize] == own && structure.roles(to).back_edge_block != from
            || construct.kind == Kind::Switch && from == construct.header
            || construct.kind == Kind::Selection && declared(own).is_some_and(|roles| to == roles.merge)
            || declared(construct.in_switch).is_some_and(|roles| to == roles.merge)
            || declared(construct.in_loop).is_some_and(breaks_loop)
    }

    fn contains(&self, construct: &Construct, block: u32) -> bool {
        if construct.kind == Kind::Function {
            return true;
        }
        let (roles, under) = (self.structure.roles(construct.header), |above| {
            self.structure.dominators.dominates(above, block)
        });
        under(construct.start)
            && !under(roles.merge)
            && !(construct.kind == Kind::Loop && under(roles.continue_target))
    }

    #[cold]
    fn explain(&self, findings: &mut Findings, from: u32, to: u32, left: &Construct) {
        let (structure, entered) = (self.structure, self.get(self.outer[to as usize]));
        let around = self.get(left.in_loop);
        let mut report = |name, verb: &str, construct: &Construct, how: &str| {
            structure.report_branch(findings, name, [from, to], || {
                format!("{verb} {}{how}", self.describe(construct))
            })
        };
        if around.kind == Kind::Continue && to == structure.roles(around.header).merge {
            report(clause::back_edge_post_dominates, "leaves", around, " before the back-edge block");
        } else if left.kind == Kind::Continue
            && (structure.roles(left.header).back_edge_block == from || !self.contains(left, to))
        {
            let how = " for neither the loop's header nor its merge block";
            report(clause::continue_exits, "leaves", left, how);
        } else if !self.contains(left, to) {
            let how = ", and is no break, continue or fall-through that is allowed there";
            report(clause::construct_exits, "leaves", left, how);
        } else if entered.kind == Kind::Continue && entered.start == to {
            report(clause::continue_from_loop, "enters", entered, " from outside its loop");
        } else {
            let is_case = entered.kind == Kind::Case && entered.start == to;
            let entered = if is_case { self.get(entered.in_switch) } else { entered };
            report(clause::construct_entries, "enters", entered, ", but not at its header");
        }
    }

    fn describe(&self, construct: &Construct) -> String {
        let kind = match construct.kind {
            Kind::Function => return "the function".into(),
            Kind::Selection => "selection",
            Kind::Switch => "switch",
            Kind::Case => "case",
            Kind::Loop => "loop",
            Kind::Continue => "continue",
        };
        format!("the {kind} construct of {}", self.structure.name(construct.start))
    }
}
