//! Noticing that a chain which the image has linked goes round in a circle.

/// Brent's method: it compares each step with one remembered at the last power of two.
pub struct CircleCheck<T> {
    landmark: Option<T>,
    steps: usize,
}

impl<T: PartialEq> CircleCheck<T> {
    pub fn new() -> Self {
        CircleCheck { landmark: None, steps: 0 }
    }

    /// Answers true within a few turns of a cycle, and never otherwise.
    #[inline]
    pub fn has_seen(&mut self, step: T) -> bool {
        let is_back = self.landmark.as_ref() == Some(&step);
        self.steps += 1;
        if self.steps.is_power_of_two() {
            self.landmark = Some(step);
        }
        is_back
    }
}
