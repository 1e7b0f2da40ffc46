//! A worker's own look at a task. Whoever may publish to NATS can send one, so nothing in it is trusted.

use std::collections::BTreeSet;
use std::sync::Arc;

use ash::vk::ShaderStageFlags;
use spirule_rules::{Profile, Rulebook, Selection, SelectionError, Severity, Validator};
use spirule_spirv::{Facts, Module, capability};

use crate::job::{MAX_BUFFER_BYTES, MAX_TIMEOUT_MS};
use crate::reflect::Reflection;
use crate::task::{Description, Task};

/// Knows what one device can take.
pub(super) struct Inspector {
    selection: Selection,
    device_addresses: bool,
}

fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    holds.then_some(()).ok_or_else(|| otherwise.into())
}

impl Inspector {
    pub fn new(device: &Description) -> Result<Self, SelectionError> {
        let mut selection = Selection::default();
        selection.profile = Some(Arc::new(Profile::parse(&device.profile, None)?));
        selection.target = Some(format!("vulkan1.{}", device.minor).parse()?);
        Ok(Self { selection, device_addresses: device.device_addresses })
    }

    /// Says why the task may not reach the driver.
    pub fn inspect(&self, task: &Task) -> Result<(), String> {
        require(task.timeout_ms <= MAX_TIMEOUT_MS, "its timeout is past the limit")?;
        // The driver gets these very words, so they may be neither text nor of the other byte order.
        require(task.module.first() == Some(&0x0723_0203), "its module lacks the magic number")?;
        let rulebook = Rulebook::embedded();
        let module =
            Module::from_words(rulebook.grammar(), task.module.clone()).map_err(|it| it.to_string())?;
        let facts = Facts::new(&module);
        let mut selection = self.selection.clone();
        let types = crate::reflect::spec_constants(&facts);
        for (id, bytes) in &task.spec_constants {
            let scalar = types.get(id).filter(|scalar| scalar.size() == bytes.len());
            let value = scalar.and_then(|scalar| Some(scalar.to_json(scalar.read(bytes).next()?)));
            let value =
                value.ok_or_else(|| format!("specialization constant {id} does not suit its module"))?;
            let earlier = selection.spec_constants.insert(*id, value.to_string().replace('"', ""));
            require(earlier.is_none(), "a specialization constant is given twice")?;
        }
        let report =
            Validator::new(&rulebook, &selection).map_err(|it| it.to_string())?.validate_module("", &module);
        if !report.valid {
            let fault = report.diagnostics.iter().find(|it| it.severity == Severity::Error);
            return Err(
                fault.map_or("its module is invalid".into(), |it| format!("{}: {}", it.rule, it.message))
            );
        }
        require(
            self.device_addresses || !facts.has_capability(capability::PhysicalStorageBufferAddresses),
            "bufferDeviceAddress is turned off for this device",
        )?;
        suits(task, &Reflection::new(&facts, Some(&task.entry_point)).map_err(|it| it.to_string())?)
    }
}

/// Whether the task's pipeline is the one that the entry point needs.
fn suits(task: &Task, reflection: &Reflection) -> Result<(), String> {
    let stage = ShaderStageFlags::from_raw(task.stage);
    require(reflection.stage() == Some(stage), "its stage is not the entry point's")?;
    let places: BTreeSet<_> = task.descriptors.iter().map(|it| (it.set, it.binding)).collect();
    let declared = task.descriptors.iter().map(|descriptor| {
        let resource = reflection.resources.get(&(descriptor.set, descriptor.binding));
        resource.filter(|resource| resource.descriptor == *descriptor)
    });
    let declared = declared.collect::<Option<Vec<_>>>().ok_or("a descriptor is not the module's")?;
    require(places.len() == declared.len(), "a descriptor is given twice")?;
    let is_bound =
        reflection.resources.iter().all(|(place, resource)| !resource.used || places.contains(place));
    require(is_bound, "a descriptor that the entry point uses is missing")?;
    let pushed = task.push_constants.len() as u64;
    let block = reflection.push_constants.map_or(0, |block| block.bytes);
    require(
        pushed >= block && pushed.is_multiple_of(4),
        "its push constants do not fill the module's block",
    )?;

    let Some(dispatch) = &task.dispatch else { return Ok(()) };
    require(stage == ShaderStageFlags::COMPUTE, "only a compute entry point runs")?;
    let is_filled =
        dispatch.buffers.len() == declared.len() && dispatch.buffers.iter().all(|it| !it.is_empty());
    require(
        is_filled && declared.iter().all(|it| it.is_one_buffer()),
        "it lacks a buffer for each descriptor",
    )?;
    // The sanitizer's records are one more buffer, which is smaller than the code that fills it.
    let limit = MAX_BUFFER_BYTES + task.module.len() as u64 * 4;
    let bytes: u64 = dispatch.buffers.iter().map(|buffer| buffer.len() as u64).sum();
    require(bytes <= limit, "its buffers are past the limit")
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};
    use std::process::{Command, Stdio};
    use std::time::Duration;

    use spirule_spirv::{Version, assemble};
    use tokio::task::JoinSet;

    use super::*;
    use crate::nats::{NatsOptions, Remotes, share};
    use crate::pool::{Local, PoolOptions};
    use crate::task::{Descriptor, Dispatch, Reply};

    const MODULE: &str = r#"
        OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %data
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %length SpecId 0
        OpDecorate %Data Block
        OpMemberDecorate %Data 0 Offset 0
        OpDecorate %data DescriptorSet 0
        OpDecorate %data Binding 0
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %length = OpSpecConstant %uint 1
        %array = OpTypeArray %uint %length
        %Data = OpTypeStruct %uint
        %pointer = OpTypePointer StorageBuffer %Data
        %data = OpVariable %pointer StorageBuffer
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %copy = OpLoad %Data %data
        OpReturn
        OpFunctionEnd"#;

    fn device() -> Description {
        let profile = r#"{"profiles": {"p": {"api-version": "1.3.0"}}}"#.into();
        let (name, product, confinement) = Default::default();
        Description { name, product, minor: 3, profile, confinement, device_addresses: false }
    }

    fn task(text: &str) -> Task {
        Task {
            module: assemble(Rulebook::embedded().grammar(), text, Version::new(1, 6)).unwrap().words,
            entry_point: "main".into(),
            stage: ShaderStageFlags::COMPUTE.as_raw(),
            descriptors: vec![Descriptor { set: 0, binding: 0, kind: 7, count: 1 }],
            push_constants: Vec::new(),
            spec_constants: vec![(0, vec![2, 0, 0, 0])],
            dispatch: Some(Dispatch { groups: [1; 3], buffers: vec![vec![0; 4].into()] }),
            timeout_ms: 1000,
        }
    }

    fn invalid_task() -> Task {
        task(&MODULE.replace("OpLoad %Data", "OpLoad %uint"))
    }

    #[test]
    fn only_a_valid_module_in_its_own_pipeline_passes() {
        let inspector = Inspector::new(&device()).unwrap();
        assert_eq!(inspector.inspect(&task(MODULE)), Ok(()));
        let changed = |change: fn(&mut Task)| {
            let mut task = task(MODULE);
            change(&mut task);
            task
        };
        for (task, cause) in [
            (invalid_task(), "OpLoad"),
            (changed(|it| it.module.truncate(3)), "header"),
            (changed(|it| it.module.iter_mut().for_each(|word| *word = word.swap_bytes())), "magic"),
            (changed(|it| it.spec_constants[0].1[0] = 0), "OpTypeArray"),
            (changed(|it| it.spec_constants[0].1.truncate(1)), "does not suit"),
            (changed(|it| it.entry_point = "other".into()), "no entry point"),
            (changed(|it| it.stage = 1), "stage"),
            (changed(|it| it.descriptors[0].kind = 6), "not the module's"),
            (changed(|it| it.descriptors.clear()), "is missing"),
            (changed(|it| it.dispatch.as_mut().unwrap().buffers.clear()), "lacks a buffer"),
            (changed(|it| it.timeout_ms = u64::MAX), "timeout"),
        ] {
            let refusal = inspector.inspect(&task).unwrap_err();
            assert!(refusal.contains(cause), "{cause}: {refusal}");
        }
    }

    #[tokio::test]
    #[ignore = "needs nats-server"]
    async fn a_shared_device_refuses_an_invalid_module() {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let mut server = Command::new("nats-server");
        server.args(["--addr", "127.0.0.1", "--port", &address.port().to_string()]).stderr(Stdio::null());
        let _server = tokio::process::Command::from(server).kill_on_drop(true).spawn().unwrap();
        let pause = || tokio::time::sleep(Duration::from_millis(20));
        let refusal = async {
            while TcpStream::connect(address).is_err() {
                pause().await;
            }
            let nats = NatsOptions { url: format!("nats://{address}"), ..NatsOptions::default() };
            // With no worker process, a task that got through would never be answered.
            let (options, mut tasks) =
                (PoolOptions { workers: 0, ..PoolOptions::new("".into(), Vec::new()) }, JoinSet::new());
            let (devices, own) = ([Arc::new(Local::start(device(), &options, &mut tasks))], nats.clone());
            tasks.spawn(async move { share(&own, &devices, std::future::pending()).await.unwrap() });
            let remotes = Remotes::watch(&nats, 1, &mut tasks).await.unwrap();
            while remotes.list().is_empty() {
                pause().await;
            }
            remotes.list()[0].submit(&invalid_task()).await.unwrap()
        };
        let reply = tokio::time::timeout(Duration::from_secs(120), refusal).await.unwrap();
        assert!(matches!(&reply, Reply::Unsupported(why) if why.contains("OpLoad")), "{reply:?}");
    }
}
