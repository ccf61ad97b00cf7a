//! The few statistics that the report uses. All of them take positive values.

use serde::Serialize;

/// A time, or a size, over several processes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Time {
    pub median: f64,
    pub min: f64,
    pub max: f64,
}

impl Time {
    /// `values` must not be empty.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Time {
        let mut sorted: Vec<_> = values.into_iter().collect();
        sorted.sort_by(f64::total_cmp);
        let last = sorted.len() - 1;
        Time {
            median: sorted[last / 2].midpoint(sorted[last.div_ceil(2)]),
            min: sorted[0],
            max: sorted[last],
        }
    }

    /// Half the range, as a fraction of the median.
    pub fn spread(self) -> f64 {
        (self.max - self.min) / 2.0 / self.median
    }
}

pub fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

pub fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    mean(values.map(f64::ln)).exp()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_ignores_an_outlier_and_the_spread_shows_it() {
        assert_eq!(Time::of([90.0, 10.0, 20.0]), Time { median: 20.0, min: 10.0, max: 90.0 });
        assert_eq!(Time::of([90.0, 10.0, 20.0]).spread(), 2.0);
        assert_eq!(Time::of([4.0, 1.0, 2.0, 100.0]).median, 3.0);
        assert_eq!(Time::of([7.0]).spread(), 0.0);
    }

    #[test]
    fn opposite_ratios_cancel_in_the_geometric_mean() {
        assert!((geometric_mean([8.0, 0.125, 27.0].into_iter()) - 3.0).abs() < 1e-12);
    }
}
