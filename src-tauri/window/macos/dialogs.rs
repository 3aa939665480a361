//! The canvas's `alert`, `confirm`, `prompt` and file picker. WebKit draws none of them itself, and wry only the last.

use std::ptr;

use block2::DynBlock;
use flect_protocol::limits::{MAX_DIAGNOSTIC_CHARS, shorten};
use objc2::{
    MainThreadMarker, MainThreadOnly, define_class, msg_send,
    rc::Retained,
    runtime::{Bool, NSObject, NSObjectProtocol},
};
use objc2_app_kit::{NSAlert, NSAlertFirstButtonReturn, NSModalResponseOK, NSOpenPanel, NSTextField};
use objc2_foundation::{NSArray, NSSize, NSString, NSURL, ns_string};
use objc2_web_kit::{
    WKFrameInfo, WKMediaCaptureType, WKOpenPanelParameters, WKPermissionDecision, WKSecurityOrigin, WKUIDelegate,
    WKWebView,
};

define_class!(
    // SAFETY: NSObject asks nothing of its subclasses, and this one has no state.
    #[unsafe(super(NSObject))]
    #[thread_kind = MainThreadOnly]
    #[name = "FlectCanvasDialogs"]
    pub struct Dialogs;

    unsafe impl NSObjectProtocol for Dialogs {}

    // SAFETY: each method has the signature that the protocol declares for its selector.
    unsafe impl WKUIDelegate for Dialogs {
        #[unsafe(method(webView:runJavaScriptAlertPanelWithMessage:initiatedByFrame:completionHandler:))]
        fn alert(&self, _: &WKWebView, message: &NSString, _: &WKFrameInfo, done: &DynBlock<dyn Fn()>) {
            self.sheet(message, false).runModal();
            done.call(());
        }

        #[unsafe(method(webView:runJavaScriptConfirmPanelWithMessage:initiatedByFrame:completionHandler:))]
        fn confirm(&self, _: &WKWebView, message: &NSString, _: &WKFrameInfo, done: &DynBlock<dyn Fn(Bool)>) {
            done.call((Bool::new(self.sheet(message, true).runModal() == NSAlertFirstButtonReturn),));
        }

        #[unsafe(method(webView:runJavaScriptTextInputPanelWithPrompt:defaultText:initiatedByFrame:completionHandler:))]
        fn prompt(
            &self,
            _: &WKWebView,
            message: &NSString,
            text: Option<&NSString>,
            _: &WKFrameInfo,
            done: &DynBlock<dyn Fn(*mut NSString)>,
        ) {
            let field = NSTextField::textFieldWithString(text.unwrap_or(ns_string!("")), self.mtm());
            field.setFrameSize(NSSize::new(260.0, 24.0));
            let alert = self.sheet(message, true);
            alert.setAccessoryView(Some(&field));
            alert.window().setInitialFirstResponder(Some(&field));
            let answer = (alert.runModal() == NSAlertFirstButtonReturn).then(|| field.stringValue());
            done.call((as_pointer(answer.as_ref()),));
        }

        #[unsafe(method(webView:runOpenPanelWithParameters:initiatedByFrame:completionHandler:))]
        fn choose_files(
            &self,
            _: &WKWebView,
            wanted: &WKOpenPanelParameters,
            _: &WKFrameInfo,
            done: &DynBlock<dyn Fn(*mut NSArray<NSURL>)>,
        ) {
            let panel = NSOpenPanel::openPanel(self.mtm());
            // SAFETY: these only read two flags.
            let (several, folders) = unsafe { (wanted.allowsMultipleSelection(), wanted.allowsDirectories()) };
            panel.setAllowsMultipleSelection(several);
            panel.setCanChooseDirectories(folders);
            let chosen = (panel.runModal() == NSModalResponseOK).then(|| panel.URLs());
            done.call((as_pointer(chosen.as_ref()),));
        }

        #[unsafe(method(webView:requestMediaCapturePermissionForOrigin:initiatedByFrame:type:decisionHandler:))]
        fn capture(
            &self,
            _: &WKWebView,
            _: &WKSecurityOrigin,
            _: &WKFrameInfo,
            _: WKMediaCaptureType,
            decide: &DynBlock<dyn Fn(WKPermissionDecision)>,
        ) {
            decide.call((WKPermissionDecision::Deny,));
        }
    }
);

impl Dialogs {
    pub fn new(main_thread: MainThreadMarker) -> Retained<Self> {
        // SAFETY: NSObject's `init` takes nothing and returns the object.
        unsafe { msg_send![Self::alloc(main_thread), init] }
    }

    /// The heading is Flect's, so that an app cannot pass its dialog off as one of Flect's own.
    fn sheet(&self, message: &NSString, can_cancel: bool) -> Retained<NSAlert> {
        let alert = NSAlert::new(self.mtm());
        alert.setMessageText(ns_string!("The app says"));
        alert.setInformativeText(&NSString::from_str(&shorten(&message.to_string(), MAX_DIAGNOSTIC_CHARS)));
        alert.addButtonWithTitle(ns_string!("OK"));
        if can_cancel {
            alert.addButtonWithTitle(ns_string!("Cancel"));
        }
        alert
    }
}

fn as_pointer<T: objc2::Message>(object: Option<&Retained<T>>) -> *mut T {
    object.map_or(ptr::null_mut(), |object| Retained::as_ptr(object).cast_mut())
}
