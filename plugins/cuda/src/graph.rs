//! A run of launches as a CUDA graph.

use std::ptr::null_mut;
use std::sync::Arc;

use cudarc::driver::sys::{CUgraph, CUgraphExec, CUgraphNode, CUstream};
use ferry_plugin_api::Result;

use crate::context::Context;
use crate::driver::{call, query};
use crate::launch::Run;

pub struct Graph {
    context: Arc<Context>,
    /// Its nodes name those of `ready`.
    source: CUgraph,
    nodes: Vec<CUgraphNode>,
    ready: CUgraphExec,
    /// What it would launch now.
    run: Run,
}

impl Graph {
    /// # Safety
    /// The launches are valid, and the context is current.
    pub unsafe fn new(context: &Arc<Context>, run: &Run) -> Result<Self> {
        let driver = &context.driver;
        // SAFETY: the caller's contract.
        unsafe {
            let source = query!(driver, cuGraphCreate(0))?;
            let (context, run) = (context.clone(), run.clone());
            let mut graph = Self { context, source, nodes: Vec::new(), ready: null_mut(), run };
            for (shape, arguments) in graph.run.launches() {
                let before = &graph.nodes[graph.nodes.len().saturating_sub(1)..];
                let node = shape.with_parameters(arguments, |it| {
                    query!(
                        driver,
                        cuGraphAddKernelNode_v2(source, before.as_ptr(), before.len(), it)
                    )
                })?;
                graph.nodes.push(node);
            }
            graph.ready = query!(driver, cuGraphInstantiateWithFlags(source, 0))?;
            Ok(graph)
        }
    }

    /// Gives the graph the run's grids and arguments. Its launches that are under way keep theirs.
    ///
    /// # Safety
    /// As for [`Graph::new`], and the run has the graph's functions.
    pub unsafe fn update(&mut self, run: &Run) -> Result<()> {
        if run.differences(&self.run) == 0 {
            return Ok(());
        }
        for ((new, old), node) in run.launches().zip(self.run.launches()).zip(&self.nodes) {
            if new != old {
                // SAFETY: the caller's contract.
                new.0.with_parameters(new.1, |it| unsafe {
                    call!(
                        self.context.driver,
                        cuGraphExecKernelNodeSetParams_v2(self.ready, *node, it)
                    )
                })?;
            }
        }
        self.run.clone_from(run);
        Ok(())
    }

    /// # Safety
    /// As for [`Graph::new`].
    pub unsafe fn launch(&self, stream: CUstream) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { call!(self.context.driver, cuGraphLaunch(self.ready, stream)) }
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: both are ours, and the driver lets a launch finish.
        let _ = self.context.with(|driver| unsafe {
            if !self.ready.is_null() {
                (driver.cuGraphExecDestroy)(self.ready);
            }
            call!(driver, cuGraphDestroy(self.source))
        });
    }
}
