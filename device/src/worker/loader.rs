//! The Vulkan loader: an instance that sees every driver, and what the loader and the layers have to say.

use std::ffi::{CStr, c_void};
use std::sync::{Mutex, PoisonError};

use ash::vk;
use ash::vk::{DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind};

use crate::task::LAYERS_REPORT;

/// Names the Vulkan loader, where it is not on the library path.
pub(super) const LOADER_VARIABLE: &str = "SPIRULE_VULKAN_LOADER";
const MAX_COMPLAINTS: usize = 16;
/// The pool keeps only the end of a worker's output, and a message's id comes first.
const MAX_MESSAGE_CHARS: usize = 800;

static COMPLAINTS: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// What the loader and the drivers have warned of so far.
pub(super) fn complaints() -> Vec<String> {
    COMPLAINTS.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

/// Nothing is ever unloaded: that would run the drivers' destructors under their own threads.
pub(super) fn instance() -> Result<(ash::Entry, ash::Instance), String> {
    // SAFETY: loading runs the driver's code, which is what this process is for.
    let entry = unsafe {
        std::env::var_os(LOADER_VARIABLE)
            .map_or_else(|| ash::Entry::load(), |path| ash::Entry::load_from(path))
    };
    let entry = entry.map_err(|error| format!("the Vulkan loader did not load: {error}"))?;
    std::mem::forget(entry.clone());
    // SAFETY: plain Vulkan calls, with structures that outlive them.
    unsafe {
        let offered = entry.enumerate_instance_extension_properties(None).unwrap_or_default();
        let has = |name: &CStr| offered.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
        let [messages, portability] = [ash::ext::debug_utils::NAME, ash::khr::portability_enumeration::NAME];
        let extensions: Vec<_> =
            [messages, portability].into_iter().filter(|it| has(it)).map(CStr::as_ptr).collect();
        let application = vk::ApplicationInfo::default().api_version(vk::make_api_version(0, 1, 4, 0));
        let mut create = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_extension_names(&extensions);
        // Without this flag the loader hides drivers such as MoltenVK.
        if has(portability) {
            create = create.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
        }
        let listener = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(Kind::GENERAL | Kind::VALIDATION)
            .pfn_user_callback(Some(hear));
        let mut during_creation = listener;
        if has(messages) {
            create = create.push_next(&mut during_creation);
        }
        let instance = entry.create_instance(&create, None).map_err(no_driver)?;
        if has(messages) {
            let functions = ash::ext::debug_utils::Instance::new(&entry, &instance);
            functions.create_debug_utils_messenger(&listener, None).map_err(no_driver)?;
        }
        Ok((entry, instance))
    }
}

pub(super) fn no_driver(error: vk::Result) -> String {
    let said: String = complaints().iter().map(|complaint| format!("; {complaint}")).collect();
    format!("the Vulkan loader found no driver: {error:?}{said}")
}

/// Keeps the loader's complaints. A message of the validation layers ends the worker, before the call that it is about
/// reaches the driver, so that no outcome rests on an invalid call.
unsafe extern "system" fn hear(
    _: Severity,
    kind: Kind,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    _: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: Vulkan keeps the data and its strings alive during the call.
    let [id, message] =
        unsafe { [(*data).message_id_name_as_c_str(), (*data).message_as_c_str()] }.map(|text| {
            text.unwrap_or_default()
                .to_string_lossy()
                .trim()
                .chars()
                .take(MAX_MESSAGE_CHARS)
                .collect::<String>()
        });
    if kind.contains(Kind::VALIDATION) && id != "Loader Message" {
        eprintln!("{LAYERS_REPORT} {id}: {message}");
        // SAFETY: it ends the process, without the destructors that `exit` would run.
        unsafe { libc::_exit(1) };
    }
    let mut complaints = COMPLAINTS.lock().unwrap_or_else(PoisonError::into_inner);
    if complaints.len() < MAX_COMPLAINTS && !complaints.contains(&message) {
        complaints.push(message);
    }
    vk::FALSE
}
