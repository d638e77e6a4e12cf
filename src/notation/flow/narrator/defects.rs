//! Malformed diagrams, and errors that nothing catches.

use super::{EXAMINED, EXPLAINED, Story, Storyteller};
use crate::model::{Interpreter, ModelBuilder, Trace};
use crate::notation::flow::places::Site;
use crate::notation::flow::{Escape, Kind, NodeId, Throw, Trigger};

impl Storyteller {
    pub(super) fn explain_defects(&self, story: &mut Story) {
        let defects = self.graph.find_defects(&self.processes());
        for defect in defects.iter().take(EXAMINED) {
            story.0.sentences.push(defect.description.clone());
            defect.elements.iter().for_each(|element| story.blame(element));
        }
        if defects.len() > EXAMINED {
            story.say(format!("the diagram has {} more such defects", defects.len() - EXAMINED));
        }
    }

    fn find_enabled_thrower(&self, state: &[i32]) -> Option<Site> {
        // The conditions read variables only, so the interpreter needs nothing from its model.
        let empty_model = ModelBuilder::new("").build().ok()?;
        let interpreter = Interpreter::new(&empty_model);
        let enabled =
            self.uncaught_errors.iter().find(|(_, can_throw)| interpreter.holds(can_throw, state) == Ok(true));
        enabled.map(|&(site, _)| site)
    }

    pub(super) fn explain_uncaught_error(&self, trace: &Trace, story: &mut Story) {
        let graph = &*self.graph;
        let Some((run, thrower)) = self.find_enabled_thrower(trace.last_state()) else { return };
        let code = graph[thrower].throws.iter().find_map(|throw| match throw {
            Throw::Escape(Escape::Error, code) => code.as_deref(),
            _ => None,
        });
        let noun = graph.dialect.says("error", "exception");
        let error = code.map_or_else(|| format!("an {noun}"), |code| format!("the {noun} {code}"));
        story.say(format!("{} now throws {error}, and nothing catches it", graph.introduce(thrower)));
        story.blame(&graph[thrower].id);
        let owners = self.places.outwards(run).filter_map(|run| self.places.run(run).owner).map(|owner| owner.site.1);
        let owners: Vec<_> = owners.filter(|&owner| !graph[owner].auxiliary).collect();
        if let Some(&outermost) = owners.iter().rfind(|&&owner| graph[owner].is_work()) {
            story.say(format!("it leaves {} and ends {}", graph.introduce(outermost), graph.dialect.whole()));
            story.blame(&graph[outermost].id);
        }
        let boundaries = owners.iter().flat_map(|&owner| graph[owner].boundaries.iter().copied());
        let scopes = self.places.outwards(run).map(|run| self.places.run(run).scope);
        let get_handler_body =
            |&node: &NodeId| graph[node].body().filter(|_| matches!(graph[node].kind, Kind::Handler { .. }));
        let handler_bodies = scopes.flat_map(|scope| graph[scope].nodes.iter().filter_map(get_handler_body));
        let catchers = boundaries.chain(handler_bodies.flat_map(|body| graph.launched(body)));
        let other_codes = catchers.filter_map(|catcher| match graph[catcher].triggers.as_slice() {
            [Trigger::Escape(Escape::Error, Some(other))] if Some(other.as_str()) != code => Some((catcher, other)),
            _ => None,
        });
        for (catcher, other) in other_codes.take(EXPLAINED) {
            story.say(format!("{} catches only {other}", graph.introduce(catcher)));
            story.blame(&graph[catcher].id);
        }
    }
}
