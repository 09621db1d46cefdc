//! Joins a value computed outside candle, and its backward pass, to candle's graph.

use std::ops::{Deref, Range};
use std::sync::Mutex;

use candle_core::{
    CpuStorage, CustomOp1, CustomOp2, CustomOp3, Device, Layout, Result, Shape, Storage, StorageRef, Tensor, bail,
};

/// Runs the loops in `$body` with the widest vector instructions that the processor has.
macro_rules! vectorised {
    ($body:expr) => {
        pulp::Arch::new().dispatch($crate::fused::node::once(
            #[inline(always)]
            move || $body,
        ))
    };
}
pub(super) use vectorised;

/// Makes a closure one that is called once. Any other is called through a shim, which is compiled without vectors.
#[inline(always)]
pub fn once<R, F: FnOnce() -> R>(closure: F) -> F {
    closure
}

/// Calls `$function::<L>` with the widest lane count that divides `$width`. Rows are only a few vectors long, and a
/// loop of unknown length would spend more on its set-up than on them.
macro_rules! by_lanes {
    ($width:expr, $function:ident($($argument:expr),*)) => {
        match $width {
            width if width % 16 == 0 => $function::<16>($($argument),*),
            width if width % 8 == 0 => $function::<8>($($argument),*),
            width if width % 4 == 0 => $function::<4>($($argument),*),
            _ => $function::<1>($($argument),*),
        }
    };
}
pub(super) use by_lanes;

/// The values of a contiguous tensor, without a copy.
pub struct Values<'a> {
    storage: StorageRef<'a>,
    pub range: Range<usize>,
}

impl<'a> Values<'a> {
    pub fn of(tensor: &'a Tensor) -> Result<Self> {
        let (storage, layout) = tensor.storage_and_layout();
        match (&*storage, layout.contiguous_offsets()) {
            (Storage::Cpu(CpuStorage::F32(_)), Some((start, end))) => Ok(Self { storage, range: start..end }),
            _ => bail!("a fused operation needs contiguous f32 values on the CPU, not {tensor:?}"),
        }
    }

    pub fn storage(&self) -> &CpuStorage {
        let Storage::Cpu(storage) = &*self.storage else { unreachable!("checked in `of`") };
        storage
    }
}

impl Deref for Values<'_> {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        let CpuStorage::F32(values) = self.storage() else { unreachable!("checked in `of`") };
        &values[self.range.clone()]
    }
}

/// From the inputs, the output and its gradient, to each input's gradient. `None` where none is needed.
type Backward = dyn Fn(&[&Tensor], &Tensor, &Tensor) -> Result<Vec<Option<Vec<f32>>>> + Send + Sync;

struct Node {
    output: Mutex<Vec<f32>>,
    shape: Shape,
    backward: Box<Backward>,
}

/// A tensor of `values` that depends on one to three `inputs`.
pub fn attach<const N: usize>(
    inputs: [&Tensor; N],
    values: Vec<f32>,
    shape: impl Into<Shape>,
    backward: impl Fn([&Tensor; N], &Tensor, &Tensor) -> Result<[Option<Vec<f32>>; N]> + Send + Sync + 'static,
) -> Result<Tensor> {
    let backward: Box<Backward> = Box::new(move |inputs, output, gradient| {
        Ok(backward(std::array::from_fn(|index| inputs[index]), output, gradient)?.into())
    });
    let node = Node { output: Mutex::new(values), shape: shape.into(), backward };
    match inputs[..] {
        [a] => a.apply_op1(node),
        [a, b] => a.apply_op2(b, node),
        [a, b, c] => a.apply_op3(b, c, node),
        _ => bail!("a fused operation takes one to three inputs, not {N}"),
    }
}

impl Node {
    fn forward(&self) -> Result<(CpuStorage, Shape)> {
        let values = self.output.lock().map(|mut values| std::mem::take(&mut *values)).unwrap_or_default();
        if values.len() != self.shape.elem_count() {
            bail!("a fused operation gave {} values for the shape {:?}", values.len(), self.shape)
        }
        Ok((CpuStorage::F32(values), self.shape.clone()))
    }

    fn gradients<const N: usize>(
        &self,
        inputs: [&Tensor; N],
        output: &Tensor,
        gradient: &Tensor,
    ) -> Result<[Option<Tensor>; N]> {
        let mut tensors = [const { None }; N];
        for (index, values) in (self.backward)(&inputs, output, &gradient.contiguous()?)?.into_iter().enumerate() {
            tensors[index] =
                values.map(|values| Tensor::from_vec(values, inputs[index].shape(), &Device::Cpu)).transpose()?;
        }
        Ok(tensors)
    }
}

impl CustomOp1 for Node {
    fn name(&self) -> &'static str {
        "fused"
    }

    fn cpu_fwd(&self, _: &CpuStorage, _: &Layout) -> Result<(CpuStorage, Shape)> {
        self.forward()
    }

    fn bwd(&self, a: &Tensor, output: &Tensor, gradient: &Tensor) -> Result<Option<Tensor>> {
        self.gradients([a], output, gradient).map(|[a]| a)
    }
}

impl CustomOp2 for Node {
    fn name(&self) -> &'static str {
        "fused"
    }

    fn cpu_fwd(&self, _: &CpuStorage, _: &Layout, _: &CpuStorage, _: &Layout) -> Result<(CpuStorage, Shape)> {
        self.forward()
    }

    fn bwd(
        &self,
        a: &Tensor,
        b: &Tensor,
        output: &Tensor,
        gradient: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>)> {
        self.gradients([a, b], output, gradient).map(Into::into)
    }
}

impl CustomOp3 for Node {
    fn name(&self) -> &'static str {
        "fused"
    }

    fn cpu_fwd(
        &self,
        _: &CpuStorage,
        _: &Layout,
        _: &CpuStorage,
        _: &Layout,
        _: &CpuStorage,
        _: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        self.forward()
    }

    fn bwd(
        &self,
        a: &Tensor,
        b: &Tensor,
        c: &Tensor,
        output: &Tensor,
        gradient: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>, Option<Tensor>)> {
        self.gradients([a, b, c], output, gradient).map(Into::into)
    }
}

#[inline(always)]
pub fn add_to(sums: &mut [f32], values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}

#[inline(always)]
pub fn plus<const L: usize>(mut sums: [f32; L], values: [f32; L]) -> [f32; L] {
    add_to(&mut sums, &values);
    sums
}

/// The sum of the lanes, by halves, which the compiler can keep in vectors.
#[inline(always)]
pub fn total<const L: usize>(mut lanes: [f32; L]) -> f32 {
    for half in [8, 4, 2, 1] {
        if half < L {
            (0..half).for_each(|i| lanes[i] += lanes[i + half]);
        }
    }
    lanes[0]
}
