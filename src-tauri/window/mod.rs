//! `flect app`: the Tauri window, with the shell in its webview and the canvas laid over it.

mod assets;
mod canvas;
mod desktop;
mod detach;
mod ipc;
mod menu;
#[cfg_attr(target_os = "macos", path = "macos/mod.rs")]
#[cfg_attr(target_os = "linux", path = "linux.rs")]
mod platform;

use std::{path::PathBuf, sync::Arc};

use flect_controller::Controller;
use flect_protocol::{Attempt, Problem, Result};
use tauri::{App, Manager, WebviewUrl, WebviewWindowBuilder, utils::config::Csp};

use crate::{
    instance::{self, Owner},
    quit_signal, say, start_controller,
};

const WINDOW: &str = "main";

pub fn run(folder: Option<PathBuf>) -> Result<()> {
    if detach::is_in_terminal() {
        return detach::relaunch();
    }
    let home = instance::home()?;
    let Some(owner) = Owner::claim(&home)? else { return instance::hand_over(&home, folder.as_deref()) };
    platform::require_display()?;
    let runtime = tokio::runtime::Runtime::new().or_fail("start")?;
    let _inside = runtime.enter();
    tauri::async_runtime::set(runtime.handle().clone());

    // The app starts to compile while the window opens.
    let desktop = Arc::new(desktop::Windowed::default());
    let controller = start_controller(&owner, folder, desktop.clone())?;
    let mut context = tauri::generate_context!(assets = assets::Shell);
    context.config_mut().app.security.csp =
        Some(Csp::Policy(format!("{}; connect-src ipc:", flect_embedded::SHELL_POLICY)));
    let app = tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .plugin(tauri_plugin_shell::init())
        .manage(Arc::clone(&controller))
        .manage(ipc::Subscription::default())
        .invoke_handler(tauri::generate_handler![ipc::command, ipc::subscribe, ipc::place_canvas, ipc::focus_canvas])
        .menu(menu::build)
        .on_menu_event(menu::choose)
        .build(context)
        .map_err(cannot_open)?;
    desktop.attach(app.handle().clone());

    let window = open(&app, &owner, &controller)?;
    let focus = move || drop(window.unminimize().and_then(|()| window.set_focus()));
    owner.answer_launches(Arc::clone(&controller), Some(Box::new(focus)))?;
    let (handle, quit) = (app.handle().clone(), quit_signal()?);
    tokio::spawn(async move {
        quit.await;
        handle.exit(0);
    });
    say(detach::READY);

    // On a Mac, Quit ends the process without returning from here.
    let mut owner = Some(owner);
    app.run_return(move |_, event| {
        if let tauri::RunEvent::Exit = event {
            canvas::close();
            if let Err(problem) = tokio::runtime::Handle::current().block_on(controller.shut_down()) {
                say(&problem.to_string());
            }
            owner.take();
        }
    });
    drop(_inside);
    runtime.shutdown_background();
    Ok(())
}

fn open(app: &App, owner: &Owner, controller: &Arc<Controller>) -> Result<tauri::WebviewWindow> {
    let window = WebviewWindowBuilder::new(app, WINDOW, WebviewUrl::App("index.html".into()))
        .title("Flect")
        .inner_size(1280.0, 820.0)
        .min_inner_size(720.0, 480.0)
        .prevent_overflow()
        .data_directory(owner.home.join("browser/shell"))
        // The shell handles drops itself, and never leaves its own page.
        .disable_drag_drop_handler()
        .on_navigation(|url| url.scheme() == "tauri")
        .build()
        .map_err(cannot_open)?;
    canvas::install(&window, Arc::clone(controller))?;
    Ok(window)
}

/// Takes the keyboard back from the canvas.
fn focus_shell(app: &tauri::AppHandle) {
    if let Some(window) = app.get_webview_window(WINDOW) {
        let _ = AsRef::<tauri::Webview>::as_ref(&window).set_focus();
    }
}

fn controller_of(manager: &impl Manager<tauri::Wry>) -> Arc<Controller> {
    Arc::clone(&manager.state::<Arc<Controller>>())
}

fn cannot_open(error: impl std::fmt::Display) -> Problem {
    Problem::unavailable(format!("Flect cannot open its window: {error}."), "Use `flect serve` and a browser instead.")
}
