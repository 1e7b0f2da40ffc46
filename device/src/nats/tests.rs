//! What a worker does with tasks that nobody vouches for.

use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use ash::vk::ShaderStageFlags;
use spirule_rules::built_in;
use spirule_spirv::{Version, assemble};
use tokio::task::JoinSet;

use super::inspect::Inspector;
use super::{Remotes, share};
use crate::local::Local;
use crate::task::{Address, Binding, Description, Descriptor, Element, Reply, Stage, Task};
use crate::{NatsOptions, PoolOptions};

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
    let (name, product, confinement, layers) = Default::default();
    Description { name, product, minor: 3, profile, confinement, device_addresses: false, layers }
}

fn task(text: &str) -> Task {
    let module = assemble(built_in::rulebook().grammar(), text, Version::new(1, 6)).unwrap().words;
    let stage = ShaderStageFlags::COMPUTE.as_raw();
    let descriptor = Descriptor { set: 0, binding: 0, kind: 7, count: 1, stages: stage };
    Task {
        stages: vec![Stage { module, entry_point: "main".into(), stage }],
        bindings: vec![Binding {
            descriptor,
            elements: vec![Element { buffer: Some(0), ..Element::default() }],
        }],
        spec_constants: vec![(0, vec![2, 0, 0, 0])],
        buffers: vec![vec![0; 4].into()],
        groups: [1; 3],
        runs: true,
        timeout_ms: 1000,
        ..Task::default()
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
        (changed(|it| it.stages[0].module.truncate(3)), "header"),
        (changed(|it| it.stages[0].module.iter_mut().for_each(|word| *word = word.swap_bytes())), "magic"),
        (changed(|it| it.spec_constants[0].1[0] = 0), "OpTypeArray"),
        (changed(|it| it.spec_constants[0].1.truncate(1)), "does not suit"),
        (changed(|it| it.stages[0].entry_point = "other".into()), "no entry point"),
        (changed(|it| it.stages[0].stage = 1), "stage"),
        (changed(|it| it.bindings[0].descriptor.kind = 6), "not the module's"),
        (changed(|it| it.bindings.clear()), "is missing"),
        (changed(|it| it.buffers.clear()), "lacks a buffer"),
        (changed(|it| it.buffers[0].addresses.push(Address { at: 0, buffer: 0, offset: 0 })), "an address"),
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
