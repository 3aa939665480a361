//! What the shell can call. Only the shell's webview has Tauri's IPC, so the caller is the person.

use std::sync::Mutex;

use flect_protocol::{Caller, Event, Reply};
use tauri::{AppHandle, State, async_runtime::JoinHandle, ipc::Channel};

use super::{canvas, controller_of, focus_shell};

/// The task that feeds the shell's current page.
#[derive(Default)]
pub struct Subscription(Mutex<Option<JoinHandle<()>>>);

#[tauri::command]
pub async fn command(app: AppHandle, command: serde_json::Value) -> Reply {
    let lends_keyboard = matches!(command["type"].as_str(), Some("canvas.pick" | "canvas.editText"));
    let reply = controller_of(&app).dispatch_json(Caller::Shell, command).await;
    if lends_keyboard {
        focus_shell(&app);
    }
    reply
}

#[tauri::command]
pub fn subscribe(app: AppHandle, subscription: State<Subscription>, events: Channel<Event>) {
    let controller = controller_of(&app);
    let feed = tauri::async_runtime::spawn(async move {
        loop {
            let mut source = controller.subscribe();
            while let Some(event) = source.next().await {
                if events.send(event).is_err() {
                    return;
                }
            }
        }
    });
    if let Some(previous) = subscription.0.lock().ok().and_then(|mut current| current.replace(feed)) {
        previous.abort();
    }
}

// Commands that are not async run on the main thread, where the canvas lives.
#[tauri::command]
pub fn place_canvas(bounds: Option<canvas::Bounds>) {
    canvas::place(bounds);
}

#[tauri::command]
pub fn focus_canvas() {
    canvas::focus();
}
