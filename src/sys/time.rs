//! Clocks and the calendar.

use core::ffi::{c_char, c_int};

use super::{CONVENTIONS, system};

unsafe extern "C" {
    safe fn clock() -> libc::clock_t;
    /// Takes the local zone from `TZ` again. Otherwise only the first conversion reads it.
    pub safe fn tzset();
    fn strftime(out: *mut u8, size: usize, format: *const c_char, fields: &libc::tm) -> usize;
}

/// The processor time that this process has used, in seconds.
pub fn processor_seconds() -> f64 {
    clock() as f64 / CONVENTIONS.ticks_per_second
}

/// Seconds since the epoch.
pub fn now() -> i64 {
    // SAFETY: `time` accepts a null pointer.
    unsafe { libc::time(core::ptr::null_mut()) }
}

/// A date and a time of day, counted as in C's `struct tm`.
#[derive(Clone, Copy, Default)]
pub struct Date {
    /// Years since 1900.
    pub year: c_int,
    /// From 0, as are `year_day` and `week_day`.
    pub month: c_int,
    pub day: c_int,
    pub hour: c_int,
    pub minute: c_int,
    pub second: c_int,
    pub year_day: c_int,
    pub week_day: c_int,
    pub is_summer_time: Option<bool>,
}

/// A moment as the C library has broken it down, with its time zone.
pub struct Moment(libc::tm);

impl Moment {
    fn blank() -> Self {
        // SAFETY: `tm` is integers, and at most a pointer that may be null.
        Self(unsafe { core::mem::zeroed() })
    }

    /// The moment `time`, in UTC or in the local zone, unless its year does not fit.
    pub fn at(time: i64, utc: bool) -> Option<Self> {
        let mut moment = Self::blank();
        system::break_down_time(time, utc, &mut moment.0).then_some(moment)
    }

    pub fn date(&self) -> Date {
        let fields = &self.0;
        Date {
            year: fields.tm_year,
            month: fields.tm_mon,
            day: fields.tm_mday,
            hour: fields.tm_hour,
            minute: fields.tm_min,
            second: fields.tm_sec,
            year_day: fields.tm_yday,
            week_day: fields.tm_wday,
            is_summer_time: (fields.tm_isdst >= 0).then_some(fields.tm_isdst > 0),
        }
    }

    /// One conversion of `strftime`, given as the one or two bytes after its `%`.
    pub fn format<'a>(&self, conversion: &[u8], out: &'a mut [u8]) -> &'a [u8] {
        let mut format = *b"%\0\0\0";
        format[1..3][..conversion.len()].copy_from_slice(conversion);
        let format = format.as_ptr().cast();
        // SAFETY: the size is `out`'s, the format ends in a zero, and the C library filled `tm`.
        let length = unsafe { strftime(out.as_mut_ptr(), out.len(), format, &self.0) };
        &out[..length]
    }
}

impl Date {
    /// The time of this local date. Fields out of their ranges carry over, in place.
    pub fn normalize(&mut self) -> Option<i64> {
        let mut moment = Moment(libc::tm {
            tm_year: self.year,
            tm_mon: self.month,
            tm_mday: self.day,
            tm_hour: self.hour,
            tm_min: self.minute,
            tm_sec: self.second,
            tm_isdst: self.is_summer_time.map_or(-1, c_int::from),
            ..Moment::blank().0
        });
        // SAFETY: the pointer comes from a reference.
        let time = unsafe { system::make_time(&mut moment.0) };
        *self = moment.date();
        (time != -1).then_some(time)
    }
}
