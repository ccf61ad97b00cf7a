//! The main thread's event loop. It sleeps until the user or the VM has something for it.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use simoun_image::layout::Special;
use simoun_vm::plugin::{Proxy, Request};
use winit::application::ApplicationHandler;
use winit::dpi::{PhysicalPosition, PhysicalSize};
use winit::event::{DeviceEvent, DeviceId, Ime, KeyEvent, MouseScrollDelta, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, DeviceEvents, EventLoop};
use winit::keyboard::ModifiersState;
use winit::platform::wayland::{ActiveEventLoopExtWayland, WindowAttributesExtWayland};
use winit::window::{CustomCursor, Fullscreen, Window, WindowId};

use super::clipboard::Clipboard;
use super::input::Press;
use super::presenter::{self, Presenter};
use super::wheel::Wheel;
use super::{Command, LARGEST_SIDE, Link, Opened, Outcome, Shared, WindowError, keys, lock};
use crate::display::{Cursor, Monitor};

/// Desktops match this with `simoun.desktop`, on X11 too.
const APPLICATION: &str = "simoun";
/// Drawing that comes faster than this is gathered into one frame.
const FRAME_INTERVAL: Duration = Duration::from_millis(8);
/// How far a touchpad scrolls for one notch of a wheel.
const PIXELS_IN_A_NOTCH: f64 = 40.0;

pub struct Desktop(EventLoop<Command>);

impl Desktop {
    /// Connects to the window system. Only the main thread may.
    pub fn connect() -> Result<Desktop, WindowError> {
        let events = EventLoop::with_user_event().build().map_err(WindowError::because)?;
        // The wheel needs these. Without the focus too, any movement of the mouse would wake this thread.
        events.listen_device_events(DeviceEvents::WhenFocused);
        Ok(Desktop(events))
    }

    /// Serves the window while `work` runs on another thread. If the window system fails, stops the VM.
    pub fn serve<T: Send + 'static>(
        self,
        work: impl FnOnce(Link) -> T + Send + 'static,
    ) -> Result<T, WindowError> {
        let (link, closer) = (Link(self.0.create_proxy()), Closer(Link(self.0.create_proxy())));
        let worker = std::thread::spawn(move || {
            let _closer = closer;
            work(link)
        });
        let mut application = Application::default();
        let outcome = self.0.run_app(&mut application).map_err(WindowError::because);
        if let Some(view) = application.view {
            lock(&view.shared.input).signaller.request(Request::Terminate);
        }
        let answer = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        application.failure.map_or(outcome, Err).map(|()| answer)
    }
}

/// Ends the event loop however the work ends.
struct Closer(Link);

impl Drop for Closer {
    fn drop(&mut self) {
        self.0.send(Command::Close);
    }
}

#[derive(Default)]
struct Application {
    view: Option<View>,
    failure: Option<WindowError>,
}

impl Application {
    fn open(&mut self, events: &ActiveEventLoop, title: String, shared: Arc<Shared>) -> Outcome<Opened> {
        // It has to be listening by the time that the window is given the keyboard.
        let clipboard = Clipboard::on(events.owned_display_handle())?;
        Ok((self.view.insert(View::open(events, title, shared)?).presenter.name(), clipboard))
    }
}

impl ApplicationHandler<Command> for Application {
    fn resumed(&mut self, _: &ActiveEventLoop) {}

    fn user_event(&mut self, events: &ActiveEventLoop, command: Command) {
        match (command, &mut self.view) {
            (Command::Open { title, shared, opened }, _) => {
                _ = opened.send(self.open(events, title, shared).map_err(WindowError::because));
            }
            (Command::Close, _) => {
                self.view = None;
                events.exit();
            }
            (Command::Present, Some(view)) => view.is_stale = true,
            (Command::Resize(width, height), Some(view)) => view.resize(width, height),
            (Command::MoveTo(x, y), Some(view)) => {
                view.window.set_outer_position(PhysicalPosition::new(x, y))
            }
            (Command::MovePointer(x, y), Some(view)) => {
                let corner = view.window.inner_position().unwrap_or_default();
                _ = view.window.set_cursor_position(PhysicalPosition::new(x - corner.x, y - corner.y));
            }
            (Command::FullScreen(on), Some(view)) => {
                view.window.set_fullscreen(on.then_some(Fullscreen::Borderless(None)));
            }
            (Command::Title(title), Some(view)) => view.window.set_title(&title),
            (Command::Cursor(cursor), Some(view)) => view.set_cursor(events, cursor),
            (_, None) => {}
        }
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if let Some(view) = &mut self.view {
            view.handle(event);
        }
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        if let (Some(view), DeviceEvent::Button { button, state }) = (&mut self.view, event) {
            view.wheel.note_button(button, state.is_pressed());
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        let Some(view) = &mut self.view else { return };
        if !view.dropped_files.is_empty() {
            lock(&view.shared.input).drop_files(std::mem::take(&mut view.dropped_files));
        }
        if view.is_stale
            && view.next_frame <= Instant::now()
            && let Err(error) = view.present()
        {
            self.failure = Some(WindowError::because(error));
            events.exit();
        }
        let flow = if view.is_stale { ControlFlow::WaitUntil(view.next_frame) } else { ControlFlow::Wait };
        events.set_control_flow(flow);
    }
}

struct View {
    presenter: Box<dyn Presenter>,
    window: Rc<Window>,
    shared: Arc<Shared>,
    size: PhysicalSize<u32>,
    /// The size that the image last asked for.
    image_size: PhysicalSize<u32>,
    is_stale: bool,
    next_frame: Instant,
    /// The files of one drop arrive one by one.
    dropped_files: Vec<PathBuf>,
    held: ModifiersState,
    wheel: Wheel,
}

impl View {
    fn open(events: &ActiveEventLoop, title: String, shared: Arc<Shared>) -> Outcome<View> {
        let size = PhysicalSize::<u32>::from(lock(&shared.geometry).size);
        let attributes = Window::default_attributes().with_title(title).with_inner_size(size);
        let window = Rc::new(events.create_window(attributes.with_name(APPLICATION, APPLICATION))?);
        window.set_ime_allowed(true);
        // Images ask for the scale as they start. A compositor may not tell it until the window is shown.
        let monitors = events.available_monitors().map(|monitor| monitor.scale_factor());
        let is_untold = events.is_wayland() && window.scale_factor() == 1.0;
        let likely_scale = monitors.reduce(f64::min).filter(|_| is_untold);
        let mut geometry = lock(&shared.geometry);
        geometry.scale_factor = likely_scale.unwrap_or(window.scale_factor());
        geometry.position = window.outer_position().ok().map(Into::into);
        geometry.monitors = monitors_from(&window);
        drop(geometry);
        let presenter = presenter::for_window(&window)?;
        let next_frame = Instant::now();
        Ok(View {
            presenter,
            window,
            shared,
            size,
            image_size: size,
            is_stale: true,
            next_frame,
            dropped_files: Vec::new(),
            held: ModifiersState::empty(),
            wheel: Wheel::default(),
        })
    }

    fn present(&mut self) -> Outcome {
        (self.is_stale, self.next_frame) = (false, Instant::now() + FRAME_INTERVAL);
        self.presenter.present(&self.shared.frame, self.size.width as usize, self.size.height as usize)
    }

    fn resize(&mut self, width: u16, height: u16) {
        self.image_size = (width, height).into();
        // Wayland answers at once, and X11 with an event.
        if let Some(size) = self.window.request_inner_size(self.image_size) {
            self.handle(WindowEvent::Resized(size));
        }
    }

    fn set_cursor(&self, events: &ActiveEventLoop, cursor: Cursor) {
        let Cursor { width, height, hot_spot: (x, y), pixels } = cursor;
        if let Ok(source) = CustomCursor::from_rgba(pixels.into_flattened(), width, height, x, y) {
            self.window.set_cursor(events.create_custom_cursor(source));
        }
    }

    fn expose(&mut self) {
        lock(&self.shared.frame).damage([0, 0, self.size.width as usize, self.size.height as usize]);
        self.is_stale = true;
    }

    fn handle(&mut self, event: WindowEvent) {
        let input = || lock(&self.shared.input);
        match event {
            WindowEvent::RedrawRequested => self.expose(),
            WindowEvent::Resized(size) if size.width > 0 && size.height > 0 => {
                self.size = size;
                let side = |length: u32| length.min(LARGEST_SIDE.into()) as u16;
                lock(&self.shared.geometry).size = (side(size.width), side(size.height));
                self.expose();
            }
            WindowEvent::Moved(position) => {
                let mut geometry = lock(&self.shared.geometry);
                (geometry.position, geometry.monitors) = (Some(position.into()), monitors_from(&self.window));
            }
            WindowEvent::ScaleFactorChanged { scale_factor, mut inner_size_writer } => {
                lock(&self.shared.geometry).scale_factor = scale_factor;
                // The image counts in pixels. Otherwise its window would grow each time that it was saved.
                if self.size == self.image_size {
                    _ = inner_size_writer.request_inner_size(self.size);
                }
            }
            WindowEvent::CloseRequested => input().request_close(),
            WindowEvent::DroppedFile(path) => self.dropped_files.push(path),
            WindowEvent::Focused(has_focus) => input().set_focus(has_focus),
            WindowEvent::ModifiersChanged(held) => {
                self.held = held.state();
                input().set_modifiers(keys::modifier_bits(self.held));
            }
            // Keys that are down when the focus comes were typed elsewhere. When it goes, they are let go.
            WindowEvent::KeyboardInput { event, is_synthetic, .. }
                if !(is_synthetic && event.state.is_pressed()) =>
            {
                self.type_key(&event);
            }
            WindowEvent::Ime(Ime::Commit(text)) => input().record_text(&text),
            WindowEvent::CursorMoved { position, .. } => {
                input().move_mouse(position.x as i32, position.y as i32)
            }
            WindowEvent::MouseInput { state, button, .. } => {
                input().set_buttons(keys::button_bit(button), state.is_pressed());
                // Images do not say where their text cursor is, but a click is what puts it there.
                let (x, y) = input().position;
                self.window
                    .set_ime_cursor_area(winit::dpi::PhysicalPosition::new(x, y), PhysicalSize::new(1, 1));
            }
            WindowEvent::MouseWheel { delta: MouseScrollDelta::LineDelta(x, y), .. }
                if !self.wheel.is_echo(self.window.has_focus()) =>
            {
                input().turn_wheel((-x).into(), y.into());
            }
            WindowEvent::MouseWheel { delta: MouseScrollDelta::PixelDelta(by), .. } => {
                input().turn_wheel(-by.x / PIXELS_IN_A_NOTCH, by.y / PIXELS_IN_A_NOTCH);
            }
            _ => {}
        }
    }

    fn type_key(&self, event: &KeyEvent) {
        let mut input = lock(&self.shared.input);
        if let Some(key) = keys::silent_key(event) {
            // The news that a modifier has changed comes after its key's own event.
            let (press, held) = match event.state.is_pressed() {
                true => (Press::Down, self.held | key.modifier),
                false => (Press::Up, self.held - key.modifier),
            };
            return input.record_silent_key(&key, press, keys::modifier_bits(held));
        }
        let modifiers = input.modifiers();
        for character in keys::characters(event, modifiers) {
            if !event.state.is_pressed() {
                input.record_key(character, Press::Up, modifiers);
            } else if input.is_interrupt(character) {
                let shared = self.shared.clone();
                input.signaller.run_on_vm(move |vm| interrupt(vm, &shared, character, modifiers));
            } else {
                input.record_key(character, Press::Down, modifiers);
                input.record_key(character, Press::Character, modifiers);
            }
        }
    }
}

fn monitors_from(window: &Window) -> Vec<Monitor> {
    let (mut monitors, current) = (Vec::from_iter(window.available_monitors()), window.current_monitor());
    monitors.sort_by_key(|monitor| Some(monitor) != current.as_ref());
    monitors.iter().map(|monitor| [monitor.position().into(), monitor.size().into()]).collect()
}

/// Signalling the image's watcher works however busy the image is. An image whose watcher does not
/// wait on the VM's semaphore looks for the key among its events.
fn interrupt(vm: &mut Proxy, shared: &Shared, character: char, modifiers: u32) {
    const FIRST_WAITING_PROCESS: usize = 0;
    match vm.heap().fetch(vm.heap().special(Special::InterruptSemaphore), FIRST_WAITING_PROCESS)
        == vm.heap().nil()
    {
        true => lock(&shared.input).record_key(character, Press::Character, modifiers),
        false => vm.signaller().request(Request::Interrupt),
    }
}
