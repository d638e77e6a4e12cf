//! The engine's log, which `STATEWAVE_LOG` sends to standard error.

use tracing::level_filters::LevelFilter;

use super::console;

/// Logs the events at the level that `STATEWAVE_LOG` names, and above. Without that variable nothing is logged.
pub fn install_subscriber() {
    let Some(value) = std::env::var_os("STATEWAVE_LOG").filter(|value| !value.is_empty()) else { return };
    let Ok(level) = value.to_string_lossy().trim().parse::<LevelFilter>() else {
        return console::note(&format!("STATEWAVE_LOG={} is ignored; use debug or trace", value.display()));
    };
    tracing_subscriber::fmt()
        .with_max_level(level)
        .with_timer(tracing_subscriber::fmt::time::uptime())
        .with_target(false)
        .with_writer(std::io::stderr)
        .init();
}
