//! What the fused layers share: their values as slices, their vector instructions, and the form of their result.

use std::ops::{Deref, Range};

use candle_core::{CpuStorage, Device, Result, Shape, Storage, StorageRef, Tensor, bail};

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
type Backward = dyn FnOnce(&[Tensor], &Tensor, Vec<f32>, &[bool]) -> Result<Vec<Option<Vec<f32>>>>;

/// A layer's output, and the way back from it.
pub struct Node {
    pub inputs: Vec<Tensor>,
    pub output: Tensor,
    pub backward: Box<Backward>,
}

impl Node {
    /// `backward` is also told which of the inputs need a gradient.
    pub fn new<const N: usize>(
        inputs: [&Tensor; N],
        output: Tensor,
        backward: impl FnOnce([&Tensor; N], &Tensor, Vec<f32>, &[bool]) -> Result<[Option<Vec<f32>>; N]> + 'static,
    ) -> Self {
        let backward: Box<Backward> = Box::new(move |inputs, output, gradient, needed| {
            Ok(backward(std::array::from_fn(|index| &inputs[index]), output, gradient, needed)?.into())
        });
        Self { inputs: inputs.map(Tensor::clone).into(), output, backward }
    }
}

pub fn tensor(values: Vec<f32>, shape: impl Into<Shape>) -> Result<Tensor> {
    Tensor::from_vec(values, shape.into(), &Device::Cpu)
}

/// A node of `values`, whose backward pass gives every input a gradient.
pub fn attach<const N: usize>(
    inputs: [&Tensor; N],
    values: Vec<f32>,
    shape: impl Into<Shape>,
    backward: impl FnOnce([&Tensor; N], &Tensor, Vec<f32>) -> Result<[Vec<f32>; N]> + 'static,
) -> Result<Node> {
    Ok(Node::new(inputs, tensor(values, shape)?, |inputs, output, gradient, _| {
        Ok(backward(inputs, output, gradient)?.map(Some))
    }))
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
pub fn total<const L: usize>(lanes: [f32; L]) -> f32 {
    // Otherwise the compiler lays out the loop that made the lanes to suit this sum, and fills it with shuffles.
    let mut lanes = std::hint::black_box(lanes);
    for half in [8, 4, 2, 1] {
        if half < L {
            (0..half).for_each(|i| lanes[i] += lanes[i + half]);
        }
    }
    lanes[0]
}
