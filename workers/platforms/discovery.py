"""Finding a module, such as `demo`, in each installed crowdqc app."""

from importlib import import_module
from types import ModuleType

from django.apps import apps
from django.utils.module_loading import module_has_submodule


def app_modules(name: str) -> list[ModuleType]:
    """The modules with this dotted name, in the order of `INSTALLED_APPS`."""
    return [
        import_module(f"{app.name}.{name}")
        for app in apps.get_app_configs()
        if app.name.startswith(("workers.", "tasks_moderation")) and module_has_submodule(app.module, name)
    ]
