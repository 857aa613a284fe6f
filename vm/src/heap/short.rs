//! Copies and scans of a few bytes or slots, for which a call of `memcpy` would take longer than the work.
#![allow(unsafe_code)]

/// Copies slots one at a time. They have mostly just been written that way, and a wider read would wait for those writes.
///
/// # Safety
/// `to` must have room for the slots, and must not overlap them.
#[inline(always)]
pub unsafe fn copy_slots(to: *mut u64, slots: &[u64]) {
    for (offset, &slot) in slots.iter().enumerate() {
        // SAFETY: the caller promises the room. The write is volatile so that the loop does not become a call.
        unsafe { to.add(offset).write_volatile(slot) };
    }
}

/// Copies bytes. A short run is covered by two moves, one from each end.
///
/// # Safety
/// `to` must have room for the bytes, and must not overlap them.
#[inline(always)]
pub unsafe fn copy_bytes(to: *mut u8, bytes: &[u8]) {
    let len = bytes.len();
    let copy_ends = |size: usize| {
        // SAFETY: each size below is at most `len`, so both moves are inside both runs.
        unsafe {
            to.copy_from_nonoverlapping(bytes.as_ptr(), size);
            to.add(len - size).copy_from_nonoverlapping(bytes.as_ptr().add(len - size), size);
        }
    };
    if len < 8 {
        if len >= 4 {
            copy_ends(4);
        } else if len >= 2 {
            copy_ends(2);
        } else if len == 1 {
            copy_ends(1);
        }
    } else if len <= 16 {
        copy_ends(8);
    } else if len <= 32 {
        copy_ends(16);
    } else {
        // SAFETY: the caller promises the room.
        unsafe { to.copy_from_nonoverlapping(bytes.as_ptr(), len) };
    }
}

/// Like [`str::is_ascii`], which goes through a short text byte by byte.
#[inline(always)]
pub fn is_ascii(text: &str) -> bool {
    let bytes = text.as_bytes();
    let Some(&last) = bytes.last_chunk() else { return bytes.iter().all(u8::is_ascii) };
    let is_ascii = |&word: &[u8; 8]| u64::from_ne_bytes(word) & u64::from_ne_bytes([0x80; 8]) == 0;
    is_ascii(&last) && bytes.as_chunks().0.iter().all(is_ascii)
}

/// Like [`String::push_str`].
#[inline(always)]
pub fn push_text(out: &mut String, text: &str) {
    out.reserve(text.len());
    let len = out.len();
    // SAFETY: the room was just reserved, and one `str` after another is UTF-8.
    unsafe {
        let bytes = out.as_mut_vec();
        copy_bytes(bytes.as_mut_ptr().add(len), text.as_bytes());
        bytes.set_len(len + text.len());
    }
}

/// Appends the first `count` bytes of a word, lowest first, without their top bits.
#[inline(always)]
pub fn push_ascii_word(out: &mut String, word: u64, count: usize) {
    let ascii = (word & u64::from_le_bytes([0x7F; 8])).to_le_bytes();
    let len = out.len();
    // SAFETY: the bytes are ASCII, so the text is UTF-8 wherever they are cut.
    let bytes = unsafe { out.as_mut_vec() };
    bytes.extend_from_slice(&ascii);
    bytes.truncate(len + count);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_of_each_length_is_copied_whole() {
        let letters: String = ('0'..='z').collect();
        for len in 0..=40 {
            let mut out = "é".to_owned();
            push_text(&mut out, &letters[..len]);
            assert_eq!(out, format!("é{}", &letters[..len]));
        }
    }

    #[test]
    fn a_wide_character_is_found_anywhere() {
        for before in 0..20 {
            assert!(is_ascii(&"a".repeat(before)));
            for after in 0..20 {
                assert!(!is_ascii(&format!("{}é{}", "a".repeat(before), "a".repeat(after))));
            }
        }
    }
}
