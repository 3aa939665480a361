//! `flect app`: the Tauri window, with the shell in its webview and the canvas laid over it.

mod assets;
mod canvas;
mod desktop;
mod detach;
mod ipc;
#[cfg(late_libraries)]
mod libraries;
mod menu;
#[cfg_attr(target_os = "macos", path = "macos/mod.rs")]
#[cfg_attr(target_os = "linux", path = "linux.rs")]
mod platform;

use std::{path::PathBuf, sync::Arc};

use flect_cli::system::quit_signal;
use flect_controller::Controller;
use flect_protocol::{Attempt, Problem, Result};
use tauri::{App, Manager, WebviewUrl, WebviewWindowBuilder, utils::config::Csp};

use crate::{
    instance::{self, Owner},
    say, start_controller,
};

const WINDOW: &str = "main";

/// With `alert`, nobody is reading the output.
pub fn run(folder: Option<PathBuf>, alert: bool) -> Result<()> {
    own_or_join(folder).inspect_err(|problem| {
        if alert && load_libraries().is_ok() {
            platform::alert("Flect has a problem", &format!("{}\n\n{}", problem.message, problem.help));
        }
    })
}

fn load_libraries() -> Result<()> {
    cfg_select! {
        late_libraries => libraries::load(),
        _ => Ok(()),
    }
}

fn own_or_join(folder: Option<PathBuf>) -> Result<()> {
    if detach::is_in_terminal() {
        return detach::relaunch(folder.as_deref());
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
    let outcome = show(&owner, &controller, &desktop).and(runtime.block_on(controller.shut_down()));
    drop(_inside);
    runtime.shutdown_background();
    outcome
}

/// Returns when the window has closed.
fn show(owner: &Owner, controller: &Arc<Controller>, desktop: &desktop::Windowed) -> Result<()> {
    load_libraries()?;
    let mut context = tauri::generate_context!(assets = assets::Shell);
    context.config_mut().app.security.csp =
        Some(Csp::Policy(format!("{}; connect-src ipc:", flect_embedded::SHELL_POLICY)));
    let builder = tauri::Builder::default();
    #[cfg(target_os = "macos")]
    let builder = builder.on_web_content_process_terminate(|shell| drop(shell.reload()));
    let app = builder
        .plugin(tauri_plugin_dialog::init())
        .plugin(tauri_plugin_shell::init())
        .manage(Arc::clone(controller))
        .manage(ipc::Subscription::default())
        .invoke_handler(tauri::generate_handler![ipc::command, ipc::subscribe, ipc::place_canvas, ipc::focus_canvas])
        .menu(menu::build)
        .on_menu_event(menu::choose)
        .on_window_event(|window, event| {
            if let tauri::WindowEvent::CloseRequested { api, .. } = event {
                api.prevent_close();
                quit(window.app_handle());
            }
        })
        .build(context)
        .map_err(cannot_open)?;
    desktop.attach(app.handle().clone());

    let window = open(&app, owner, controller)?;
    let focus = move || drop(window.unminimize().and_then(|()| window.set_focus()));
    owner.answer_launches(Arc::clone(controller), Some(Box::new(focus)))?;
    let (handle, signal) = (app.handle().clone(), quit_signal()?);
    tokio::spawn(async move {
        signal.await;
        quit(&handle);
    });
    say(detach::READY);

    app.run_return(|app, event| {
        // Finder gives a double-clicked file this way, and not as an argument.
        #[cfg(target_os = "macos")]
        if let tauri::RunEvent::Opened { urls } = &event {
            for path in urls.iter().filter_map(|url| url.to_file_path().ok()) {
                let (controller, request) =
                    (controller_of(app), flect_protocol::OpenFolder { path: path.display().to_string() });
                tauri::async_runtime::spawn(
                    async move { controller.ask(flect_protocol::Caller::Launcher, request).await },
                );
            }
        }
        if let tauri::RunEvent::Exit = event {
            canvas::close();
            // Quit in a Mac's Dock ends the process straight after this.
            if cfg!(target_os = "macos") {
                let _ = tauri::async_runtime::block_on(controller_of(app).shut_down());
            }
        }
    });
    Ok(())
}

/// The window stays until the app in it has had its chance to save.
fn quit(app: &tauri::AppHandle) {
    let app = app.clone();
    tauri::async_runtime::spawn(async move {
        controller_of(&app).let_save().await;
        app.exit(0);
    });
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
