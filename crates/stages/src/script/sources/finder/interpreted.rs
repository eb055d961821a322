//! What the finder learns from the interpreter of a `python` stage.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::ensure;
use hebbflow_api::{Result, bail};

use super::super::super::interpreter::{Code, Installed};
use super::super::{Module, Script, last_name, python};
use super::Finder;

impl Finder<'_> {
    pub(super) fn add_script(&mut self, script: &Script) -> Result<()> {
        for library in script.libraries() {
            self.add_installed_module(library)?;
        }
        match &script.module {
            Module::File(typed) => self.add_called_file(typed),
            Module::Named(module) => {
                self.modules.insert(module.clone());
                let top = top_of(module);
                let is_there = self.is_local(top) || !matches!(self.installed(top)?, Installed::Absent);
                ensure!(
                    is_there,
                    "there is no module `{top}`; name its file instead, as in \"folder/rules.py:function\""
                );
                Ok(())
            }
        }
    }

    fn add_called_file(&mut self, typed: &str) -> Result<()> {
        let path = self.sources.project.called_file(typed)?;
        self.add(&path, true)?;
        self.sources.python.iter_mut().for_each(|python| python.only_imported = Some(path.clone()));
        // A file of a package is imported with that package.
        let mut outside = path.ancestors().skip(1).filter(|above| !above.join("__init__.py").is_file());
        if let Some(top) = outside.next() {
            let inside = path.strip_prefix(top)?.with_extension("");
            self.modules.insert(inside.to_string_lossy().replace('/', "."));
            self.import_folders.insert(top.to_owned());
        }
        match self.code(&path)?.as_deref() {
            Some(Code::Unsound { line, mistake }) => bail!("{typed}, line {line}: {mistake}"),
            _ => Ok(()),
        }
    }

    /// `None` for a program's file.
    fn code(&mut self, path: &Path) -> Result<Option<Arc<Code>>> {
        let Some(python) = &mut self.sources.python else { return Ok(None) };
        let code = python.interpreter.code(&self.sources.files[path].file, self.run)?;
        python.code.insert(path.to_owned(), Arc::clone(&code));
        Ok(Some(code))
    }

    /// So that no comment can add a file to the key. Says whether the file was read.
    pub(super) fn read_as_the_interpreter_does(&mut self, path: &Path, folder: &Path) -> Result<bool> {
        self.code(path)?;
        let text = self.sources.python.as_ref().and_then(|python| python.text_of(path)).map(str::to_owned);
        let Some(text) = text else { return Ok(false) };
        self.sources.listings.read(&text, &self.sources.project);
        self.import_folders.insert(folder.to_owned());
        if text.contains("sys.path") {
            // Such a script most often adds a folder above its own.
            let root = &self.sources.project.root;
            let above = folder.ancestors().skip(1).take_while(|above| above.starts_with(root));
            self.import_folders.extend(above.chain(folder.parent()).map(Path::to_owned));
        }
        self.read_python(&text, folder)?;
        Ok(true)
    }

    /// All of a file of Python counts after all, even the called file's main block, if some code names that file.
    pub(super) fn add_named_code(&mut self) {
        let Some(python) = &mut self.sources.python else { return };
        let named = python.code.keys().filter(|path| self.spelt_out.contains(&last_name(path)));
        python.named.extend(named.cloned());
        self.unread.extend(python.only_imported.take_if(|path| python.named.contains(path)));
    }

    /// Adds what is imported from beyond the script's own folders.
    pub(super) fn add_installed(&mut self) -> Result<()> {
        if self.sources.python.is_none() {
            return Ok(());
        }
        let tops: BTreeSet<_> = self.modules.iter().map(|module| top_of(module).to_owned()).collect();
        for top in tops {
            if self.add_installed_module(&top)?
                && let Some(python) = &mut self.sources.python
            {
                python.imports.insert(top);
            }
        }
        Ok(())
    }

    /// Says whether the interpreter has the module.
    fn add_installed_module(&mut self, top: &str) -> Result<bool> {
        match self.installed(top)? {
            Installed::Absent => return Ok(false),
            Installed::Packages(packages) => {
                self.sources.python.iter_mut().for_each(|python| python.packages.extend(packages.clone()));
            }
            Installed::Loose { folder, files } => {
                let inside = self.modules.iter().filter(|module| top_of(module) == top);
                let code: Vec<_> = inside.flat_map(|module| python::files_of(&folder, module)).collect();
                code.iter().try_for_each(|path| self.add(path, true))?;
                files.iter().try_for_each(|path| self.add(path, false))?;
            }
        }
        Ok(true)
    }

    fn installed(&self, top: &str) -> Result<Installed> {
        match &self.sources.python {
            Some(python) => python.interpreter.installed(top, self.run),
            None => Ok(Installed::Absent),
        }
    }

    fn is_local(&self, top: &str) -> bool {
        let is_in = |folder: &Path| folder.join(top).is_dir() || folder.join(format!("{top}.py")).is_file();
        self.import_folders.iter().any(|folder| is_in(folder))
    }
}

/// `scipy`, of `scipy.linalg`.
fn top_of(module: &str) -> &str {
    module.split_once('.').map_or(module, |(top, _)| top)
}
