"""What a user has open, how it is stored, and its background jobs. Nothing here needs a browser."""

from superlearner.workspace.draft import Draft
from superlearner.workspace.jobs import QUEUE, Job, Status
from superlearner.workspace.memo import remembered
from superlearner.workspace.project import Project
from superlearner.workspace.site import ROOT, SITE, Site
from superlearner.workspace.store import DELETED, State
from superlearner.workspace.tab import Tab
from superlearner.workspace.uploads import Reading
from superlearner.workspace.visitor import release_idle, visitor_with
