//! Calls TableGen through `shim/tablegen.cpp`.
#![allow(unsafe_code)]

use super::Reader;
use std::{ffi::c_void, ptr::NonNull, slice, sync::Mutex};
use tblgen::{raw::TableGenRecordRef, record::Record};

#[repr(C)]
struct Text {
    data: *const u8,
    length: usize,
}

#[repr(C)]
struct Host {
    reader: *mut c_void,
    open: extern "C" fn(*mut c_void, Text) -> Text,
    report: extern "C" fn(*mut c_void, *const u8, Text),
}

unsafe extern "C" {
    fn downhaulTablegenParse(host: Host, text: Text) -> *mut c_void;
    fn downhaulTablegenRunsAway(host: Host, text: Text, seconds: u32) -> bool;
    fn downhaulTablegenFree(records: *mut c_void);
    fn downhaulTablegenDef(records: *mut c_void, name: Text) -> TableGenRecordRef;
    fn downhaulTablegenDerived(
        records: *mut c_void,
        base: Text,
        count: *mut usize,
    ) -> *const TableGenRecordRef;
    fn downhaulTablegenPlace(records: *mut c_void, name: Text, index: usize) -> *const u8;
}

/// TableGen keeps the files that it is reading in a global.
static TABLEGEN: Mutex<()> = Mutex::new(());

impl Text {
    fn of(text: &str) -> Self {
        Self { data: text.as_ptr(), length: text.len() }
    }

    fn read(&self) -> String {
        if self.length == 0 {
            return String::new();
        }
        // SAFETY: the shim passes text that lives for the call, and its data is null only if it is empty.
        String::from_utf8_lossy(unsafe { slice::from_raw_parts(self.data, self.length) }).into_owned()
    }
}

extern "C" fn open(reader: *mut c_void, name: Text) -> Text {
    // SAFETY: this is the reader that `parse` has borrowed, and nothing else uses it meanwhile.
    let reader = unsafe { &mut *reader.cast::<Reader>() };
    let absent = Text { data: std::ptr::null(), length: 0 };
    reader.include(&name.read()).map_or(absent, |file| Text::of(file.text()))
}

extern "C" fn report(reader: *mut c_void, place: *const u8, message: Text) {
    // SAFETY: as in `open`.
    unsafe { &mut *reader.cast::<Reader>() }.report(place.addr(), message.read());
}

/// Whether parsing the reader's first file would exhaust the stack, or take longer than this.
pub(super) fn runs_away(reader: &mut Reader, seconds: u32) -> bool {
    let _alone = TABLEGEN.lock();
    let text = Text::of(reader.files[0].text());
    let host = Host { reader: std::ptr::from_mut(reader).cast(), open, report };
    // SAFETY: as in `Keeper::parse`. Only the child's copy of the reader is used, and the child never returns here.
    unsafe { downhaulTablegenRunsAway(host, text, seconds) }
}

/// The records of one run.
pub(super) struct Keeper(NonNull<c_void>);

impl Keeper {
    /// Parses the reader's first file.
    pub(super) fn parse(reader: &mut Reader) -> Option<Self> {
        let _alone = TABLEGEN.lock();
        let text = Text::of(reader.files.first()?.text());
        let host = Host { reader: std::ptr::from_mut(reader).cast(), open, report };
        // SAFETY: the reader keeps each text in place, with a NUL after it. The shim jumps over no frame of Rust.
        NonNull::new(unsafe { downhaulTablegenParse(host, text) }).map(Self)
    }

    pub(super) fn def(&self, name: &str) -> Option<Record<'_>> {
        // SAFETY: the keeper is alive, and owns the record.
        unsafe {
            let raw = downhaulTablegenDef(self.0.as_ptr(), Text::of(name));
            (!raw.is_null()).then(|| Record::from_raw(raw))
        }
    }

    pub(super) fn derived(&self, class: &str) -> Vec<Record<'_>> {
        let mut count = 0;
        // SAFETY: the keeper is alive, and owns the records and the list of `count` of them.
        unsafe {
            let list = downhaulTablegenDerived(self.0.as_ptr(), Text::of(class), &mut count);
            (0..count).map(|index| Record::from_raw(*list.add(index))).collect()
        }
    }

    /// The addresses in the texts at which a record is defined.
    pub(super) fn places(&self, name: &str) -> Vec<usize> {
        // SAFETY: the keeper is alive, and the shim checks the index.
        let place = |index| unsafe { downhaulTablegenPlace(self.0.as_ptr(), Text::of(name), index) }.addr();
        (0..).map(place).take_while(|&address| address != 0).collect()
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        // SAFETY: every record borrows from the keeper.
        unsafe { downhaulTablegenFree(self.0.as_ptr()) }
    }
}
