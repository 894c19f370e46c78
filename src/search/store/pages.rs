//! Zeroed memory straight from the system, on huge pages where it has them.

use std::io;

use bytemuck::Pod;
use memmap2::MmapMut;

pub struct Pages(MmapMut);

impl Pages {
    pub fn new(bytes: usize) -> io::Result<Pages> {
        let pages = Pages(MmapMut::map_anon(bytes)?);
        pages.ask_for_huge_pages();
        Ok(pages)
    }

    #[inline(always)]
    pub fn view<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(&self.0)
    }

    #[inline(always)]
    pub fn view_mut<T: Pod>(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.0)
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    /// Keeps the contents.
    #[cfg(target_os = "linux")]
    pub fn grow(&mut self, bytes: usize) -> io::Result<()> {
        // SAFETY: the mapping is anonymous, so there is no file whose end it could pass, and
        // `&mut self` shows that nothing points into it.
        unsafe { self.0.remap(bytes, memmap2::RemapOptions::new().may_move(true))? };
        self.ask_for_huge_pages();
        Ok(())
    }

    #[cfg(not(target_os = "linux"))]
    pub fn grow(&mut self, bytes: usize) -> io::Result<()> {
        let mut larger = Pages::new(bytes)?;
        larger.0[..self.0.len()].copy_from_slice(&self.0);
        *self = larger;
        Ok(())
    }

    fn ask_for_huge_pages(&self) {
        // Without them the search is slower, and no less right.
        #[cfg(target_os = "linux")]
        let _ = self.0.advise(memmap2::Advice::HugePage);
    }
}

/// Starts bringing memory into the cache.
#[inline(always)]
pub fn prefetch<T>(item: *const T) {
    // SAFETY: a prefetch has no effect but on timing, whatever the address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(item.cast());
    }
    // SAFETY: as above.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) item, options(nostack, readonly));
    }
    let _ = item;
}
