//! From a program's arguments to the files that they lead to, through scripts and imports.
//!
//! This is a reading of text, and may miss a file. The room then notices it when the program runs.

mod interpreted;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use hebbflow_api::{Invalid, Result, RunState};
use nix::unistd::{AccessFlags, access};

use super::super::interpreter::Interpreter;
use super::super::outputs::Outputs;
use super::super::project::{self, Project, can_run};
use super::{
    Call, Entry, Listed, Listings, PythonSources, Source, Sources, last_name, python, shell, variables,
};

/// A larger file is data, and names no others.
const MOST_SCRIPT_BYTES: usize = 256 << 10;
/// A larger file is not copied on a guess.
const MOST_GUESSED_BYTES: u64 = 64 << 20;
/// How far into a folder that a script mentions the names count.
const MENTIONED_DEPTH: usize = 2;
const DATA_EXTENSIONS: [&str; 7] = ["csv", "tsv", "dat", "npy", "npz", "parquet", "gz"];
const SHELLS: [&str; 5] = ["sh", "bash", "dash", "zsh", "ksh"];

struct Finder<'a> {
    run: &'a RunState,
    sources: Sources,
    /// Hashed files whose text has not been looked at yet.
    unread: Vec<PathBuf>,
    /// Where Python may look for a module, and the modules that it is asked for.
    import_folders: BTreeSet<PathBuf>,
    modules: BTreeSet<String>,
    /// The shared libraries in the project's folders on `LD_LIBRARY_PATH`.
    libraries: Vec<PathBuf>,
    /// The [`variables::settings`].
    settings: BTreeMap<String, String>,
    /// The last names of all that may be paths in the scripts.
    spelt_out: BTreeSet<String>,
    /// Whether a script names a folder of the project by its absolute path, and so may get past the room.
    leaves_the_room: bool,
    /// Whether the program is a shell, whose script may have any name.
    runs_a_shell: bool,
}

pub fn find(call: &Call, run: &RunState) -> Result<Sources, Invalid> {
    let param = if matches!(call.entry, Entry::Program(_)) { "run" } else { "call" };
    let project = Project::around(&call.folder).map_err(|error| Invalid::new(param, error.to_string()))?;
    let (arguments, program, python) = match &call.entry {
        Entry::Program(arguments) => (arguments.clone(), project.program(&arguments[0]), None),
        Entry::Python(script) => {
            let interpreter =
                Interpreter::of(&script.interpreter, &project, run).map_err(Invalid::at("interpreter"))?;
            let executable = interpreter.identity.executable.clone();
            (vec![script.interpreter.clone()], Some(executable), Some(PythonSources::new(interpreter)))
        }
    };
    let outputs = Outputs::new(&project.folder, &call.outputs).map_err(Invalid::at("outputs"))?;
    let own_folders = |variable: &str| {
        let folders = project::search_path(variable).into_iter().map(|folder| project.locate(folder));
        Vec::from_iter(folders.filter(|folder| project.owns(folder)))
    };
    let on_library_path =
        own_folders("LD_LIBRARY_PATH").into_iter().flat_map(|folder| project::walk(&folder, 1));
    let mut finder = Finder {
        run,
        import_folders: own_folders("PYTHONPATH").into_iter().chain([project.folder.clone()]).collect(),
        libraries: on_library_path.filter(|path| last_name(path).contains(".so") && path.is_file()).collect(),
        settings: variables::settings(),
        modules: BTreeSet::new(),
        unread: Vec::new(),
        spelt_out: BTreeSet::new(),
        leaves_the_room: false,
        runs_a_shell: SHELLS.contains(&last_name(Path::new(&arguments[0])).as_str()),
        sources: Sources {
            program,
            arguments,
            python,
            files: BTreeMap::new(),
            mentioned: BTreeSet::new(),
            environments: BTreeSet::new(),
            variables: BTreeSet::new(),
            listings: Listings::default(),
            project,
            outputs,
        },
    };
    for listed in &call.listed {
        finder.add_listed(listed).map_err(Invalid::at("files"))?;
    }
    finder.follow(call).map_err(Invalid::at(param))?;
    Ok(finder.sources)
}

impl Finder<'_> {
    fn follow(&mut self, call: &Call) -> Result<()> {
        match &call.entry {
            Entry::Program(arguments) => self.read_arguments(arguments)?,
            Entry::Python(script) => self.add_script(script)?,
        }
        for path in &call.paths_in_params {
            self.add_named(path)?;
        }
        loop {
            while let Some(path) = self.unread.pop() {
                self.read_script(&path)?;
            }
            self.add_modules()?;
            self.add_installed()?;
            self.add_spelt_out()?;
            self.add_named_code();
            if self.unread.is_empty() {
                return Ok(());
            }
        }
    }

    fn read_arguments(&mut self, arguments: &[String]) -> Result<()> {
        self.read_words(arguments)?;
        for argument in &arguments[1..] {
            // It may be the program of `sh -c` or `python3 -c`, or of another language.
            if argument.contains([' ', '\n', ';', '(', '<']) {
                self.read_settings(argument.as_bytes())?;
                self.sources.listings.read(argument, &self.sources.project);
                self.read_words(&shell::words(argument))?;
                self.read_python(argument, &self.sources.project.folder.clone())?;
            }
        }
        Ok(())
    }

    /// Hashes a file. One that the program reaches by a relative path must be in its room.
    fn add(&mut self, path: &Path, is_relative: bool) -> Result<()> {
        let Sources { project, files, environments, .. } = &mut self.sources;
        let environment = project::environment_of(path).filter(|top| !project.folder.starts_with(top));
        let is_copied = project.owns(path) || (is_relative && environment.is_none());
        if files.get(path).is_some_and(|known| known.is_copied || !is_copied) {
            return Ok(());
        }
        environments.extend(
            environment.filter(|top| is_relative || top.starts_with(&project.root)).map(Path::to_owned),
        );
        files.insert(path.to_owned(), Source::read(path, is_copied, self.run)?);
        if is_copied {
            self.unread.push(path.to_owned());
            // A script that is a link has the neighbours of its target.
            if path.is_symlink() {
                self.add(&path.canonicalize()?, true)?;
            }
        }
        Ok(())
    }

    fn add_listed(&mut self, listed: &Listed) -> Result<()> {
        let Listed { folder, pattern } = listed;
        let project = &self.sources.project;
        let from = folder.join(".").canonicalize()?;
        let plain = project.locate(from.join(pattern));
        let is_glob = project::is_glob(pattern) && !plain.exists();
        let found = match is_glob {
            true => project::matching(project, &from, pattern, |start, depth| {
                self.sources.listings.cover(start, depth)
            })
            .with_context(|| format!("{pattern} is no glob"))?,
            false => vec![plain],
        };
        ensure!(!found.is_empty(), "no file matches {pattern}");
        let is_relative = Path::new(pattern).is_relative();
        for path in found {
            if !path.is_dir() {
                self.add(&path, is_relative)?;
                continue;
            }
            self.sources.listings.cover(path.clone(), usize::MAX);
            for inside in project::walk(&path, usize::MAX).filter(|inside| inside.is_file()) {
                if !self.sources.outputs.name(&inside) {
                    self.add(&inside, is_relative)?;
                }
            }
        }
        Ok(())
    }

    /// The words of a command, any of which may be a program, a file or a module.
    fn read_words(&mut self, words: &[String]) -> Result<()> {
        for (place, word) in words.iter().enumerate() {
            if let Some(program) = self.sources.project.program(word).filter(|_| !word.contains('/')) {
                self.add_program(&program)?;
            }
            self.add_named(word)?;
            if let Some((_, value)) = word.split_once('=') {
                self.add_named(value)?;
            }
            if let Some(attached) = word.strip_prefix("-m") {
                let module =
                    words.get(place + 1).filter(|_| attached.is_empty()).map_or(attached, String::as_str);
                self.modules.insert(format!("{module}.__main__"));
            }
        }
        Ok(())
    }

    fn add_program(&mut self, program: &Path) -> Result<()> {
        // pyenv picks the interpreter by the nearest file of this name.
        if last_name(program).starts_with("python") {
            let mut choices =
                self.sources.project.folder.ancestors().map(|above| above.join(".python-version"));
            if let Some(choice) = choices.find(|path| path.is_file()) {
                self.add(&choice, true)?;
            }
        }
        // Some installed programs may be run, but not read.
        if access(program, AccessFlags::R_OK).is_ok() { self.add(program, false) } else { Ok(()) }
    }

    /// Hashes the file that a word names, if it does.
    fn add_named(&mut self, word: &str) -> Result<()> {
        let word = &shell::expanded(word);
        let mut path = self.sources.project.locate(word);
        if path.is_dir() && !word.is_empty() {
            path.push("__main__.py");
        }
        let is_system = ["/dev", "/proc", "/sys"].iter().any(|folder| path.starts_with(folder));
        if path.is_file() && !is_system && !self.sources.outputs.include(&path) {
            return self.add(&path, Path::new(word).is_relative());
        }
        self.mention(word, &self.sources.project.folder.clone())
    }

    /// Notes what a piece of text names, if it is a path or the pattern of some.
    fn mention(&mut self, text: &str, from: &Path) -> Result<()> {
        let text = &shell::expanded(text);
        let project = &self.sources.project;
        let is_absolute = Path::new(text).is_absolute();
        let plain = project.locate(from.join(text));
        if is_absolute && !project.owns(&plain) {
            // It is a folder of modules elsewhere, or the end of a path, as in `HERE + "/data/a.txt"`.
            if plain.is_dir() && !project::is_installed(&plain) {
                self.import_folders.insert(plain);
            }
            let end = text.trim_start_matches('/');
            return if end.starts_with(char::is_alphanumeric) { self.mention(end, from) } else { Ok(()) };
        }
        self.spelt_out.insert(last_name(&plain));
        let found = match shell::as_glob(text) {
            Some(glob) if !plain.exists() => project::matching(project, from, &glob, |start, depth| {
                self.sources.listings.cover(start, depth)
            })
            .unwrap_or_default(),
            _ => Vec::from_iter(plain.exists().then_some(plain)),
        };
        for path in found {
            let Sources { project, outputs, mentioned, listings, .. } = &mut self.sources;
            if path.is_dir() {
                self.leaves_the_room |= is_absolute;
                self.import_folders.insert(path.clone());
                if !project.folder.starts_with(&path)
                    && !project::is_generated(&path)
                    && mentioned.insert(path.clone())
                {
                    listings.cover(path.clone(), MENTIONED_DEPTH);
                    mentioned.extend(
                        project::walk(&path, MENTIONED_DEPTH).filter(|inside| !outputs.include(inside)),
                    );
                }
            } else if is_absolute && path.is_file() {
                self.add(&path, false)?;
            } else if !outputs.include(&path) {
                mentioned.insert(path);
            }
        }
        Ok(())
    }

    fn read_script(&mut self, path: &Path) -> Result<()> {
        let file = self.sources.files[path].file.clone();
        let extension = path.extension().and_then(|extension| extension.to_str());
        let is_data = extension.is_some_and(|extension| DATA_EXTENSIONS.contains(&extension));
        let Some(folder) = path.parent().filter(|_| !is_data) else { return Ok(()) };
        if file.bytes.len() <= MOST_SCRIPT_BYTES || can_run(path) {
            self.read_settings(&file.bytes)?;
        }
        if extension == Some("py") && self.read_as_the_interpreter_does(path, folder)? {
            return Ok(());
        }
        let text = str::from_utf8(&file.bytes).ok().filter(|text| text.len() <= MOST_SCRIPT_BYTES);
        let Some(text) = text else {
            let folder = self.sources.project.folder.clone();
            shell::names_in_program(&file.bytes)
                .into_iter()
                .try_for_each(|name| self.mention(name, &folder))?;
            return self.read_absolute_paths(&file.bytes);
        };
        self.sources.listings.read(text, &self.sources.project);
        let interpreter = shell::interpreter(text);
        self.read_words(&interpreter)?;
        let runs_with =
            |is_it: fn(&str) -> bool| interpreter.iter().any(|word| is_it(&last_name(Path::new(word))));
        let is_shell_script = runs_with(|name| SHELLS.contains(&name))
            || extension.map_or(self.runs_a_shell, |extension| SHELLS.contains(&extension));
        if extension == Some("py") || runs_with(|name| name.starts_with("python")) {
            self.import_folders.insert(folder.to_owned());
            self.read_python(text, folder)
        } else if is_shell_script {
            let mut words = shell::words(text);
            words.retain(|word| !self.is_foreign_data(word));
            self.read_words(&words)?;
            words.iter().try_for_each(|word| self.mention(word, folder))
        } else {
            self.read_absolute_paths(&file.bytes)?;
            self.read_quoted(text, folder)
        }
    }

    /// What some code takes from its environment: variables, and the project's shared libraries that it names.
    fn read_settings(&mut self, code: &[u8]) -> Result<()> {
        let words: HashSet<_> = variables::words_in(code).collect();
        let named = self.settings.iter().filter(|(name, _)| words.contains(name.as_str()));
        self.sources.variables.extend(named.map(|(name, value)| format!("{name}={value}")));
        let is_named =
            |library: &&PathBuf| words.contains(variables::first_word(last_name(library).as_bytes()));
        let libraries = Vec::from_iter(self.libraries.iter().filter(is_named).cloned());
        libraries.iter().try_for_each(|library| self.add(library, false))
    }

    /// Such as a log in /tmp, which is none of the key's business.
    fn is_foreign_data(&self, word: &str) -> bool {
        let word = shell::expanded(word.rsplit_once('=').map_or(word, |(_, value)| value));
        let project = &self.sources.project;
        let path = project.locate(&word);
        word.starts_with('/') && !path.starts_with(&project.root) && !can_run(&path) && !word.ends_with(".py")
    }

    fn read_absolute_paths(&mut self, bytes: &[u8]) -> Result<()> {
        let root = self.sources.project.root.clone();
        shell::paths_below(&root, bytes).into_iter().try_for_each(|path| self.mention(path, &root))
    }

    fn read_python(&mut self, text: &str, folder: &Path) -> Result<()> {
        for import in python::imports(text) {
            match import.steps_up.and_then(|steps| folder.ancestors().nth(steps)) {
                Some(package) => python::files_of(package, &import.module)
                    .iter()
                    .try_for_each(|path| self.add(path, true))?,
                None => drop(self.modules.insert(import.module)),
            }
        }
        self.read_quoted(text, folder)
    }

    /// A path in a script is relative to where it runs, or to the script.
    fn read_quoted(&mut self, text: &str, folder: &Path) -> Result<()> {
        let folders = BTreeSet::from([self.sources.project.folder.clone(), folder.to_owned()]);
        for quoted in shell::quoted(text) {
            // A shell command in quotes has its own globs.
            let globs = quoted.split(' ').filter(|word| word.contains('*') && *word != quoted);
            for text in globs.chain([quoted]) {
                folders.iter().try_for_each(|from| self.mention(text, from))?;
            }
        }
        Ok(())
    }

    /// Hashes the mentioned files that are likely to be read, perhaps by a path that the room does not see.
    fn add_spelt_out(&mut self) -> Result<()> {
        for path in self.sources.mentioned.clone() {
            if !self.leaves_the_room && !self.spelt_out.contains(&last_name(&path)) {
                continue;
            }
            let is_small = path.metadata().is_ok_and(|it| it.is_file() && it.len() <= MOST_GUESSED_BYTES);
            if is_small && access(&path, AccessFlags::R_OK).is_ok() {
                self.add(&path, true)?;
            }
        }
        Ok(())
    }

    fn add_modules(&mut self) -> Result<()> {
        let in_folder = |folder| self.modules.iter().flat_map(move |module| python::files_of(folder, module));
        let files: BTreeSet<_> =
            self.import_folders.iter().map(PathBuf::as_path).flat_map(in_folder).collect();
        files.iter().try_for_each(|path| self.add(path, true))
    }
}
