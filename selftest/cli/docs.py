# SPDX-License-Identifier: GPL-2.0-or-later
"""docs.py links|paths TREE: prints what the tree's Markdown files refer to in vain, and fails if any."""
import fnmatch
import os
import re
import sys

SOURCE_ENDINGS = ('.c', '.h', '.sh', '.mk', '.py', '.md', '.scd')
# Paths that look like ours: a user's, Linux's, and one below the installed share/.
NOT_OURS = ('proj/', 'tools/perf/', 'doc/oprofile/')
CODE = re.compile(r'^```.*?^```|^(?:    |\t).*?$|`[^`\n]*`', re.M | re.S)


def list_tree():
    """Every file and folder, without what is built."""
    paths = set()
    for folder, folders, files in os.walk('.'):
        folders[:] = [name for name in folders if folder != '.' or name not in ('build', '.git')]
        paths.update(os.path.normpath(os.path.join(folder, name)) for name in folders + files)
    return paths


def read(page):
    with open(page, encoding='utf-8') as file:
        return file.read()


def anchors_of(page):
    """As GitHub makes them: a repeated heading gets a number."""
    anchors = set()
    text = re.sub(r'^```.*?^```', '', read(page), flags=re.M | re.S)
    for heading in re.findall(r'^#+ +(.*)', text, re.M):
        heading = re.sub(r'\]\(.*?\)', '', heading)
        anchor = base = re.sub(r'[^\w\- ]', '', heading.strip().lower()).replace(' ', '-')
        repeats = 0
        while anchor in anchors:
            repeats += 1
            anchor = f'{base}-{repeats}'
        anchors.add(anchor)
    return anchors


def broken_links(page, tree):
    for link in re.findall(r'\]\(([^)\s]+)\)', CODE.sub('', read(page))):
        if re.match(r'[a-z]+:', link):
            continue
        path, _, anchor = link.partition('#')
        target = os.path.normpath(os.path.join(os.path.dirname(page), path)) if path else page
        if target not in tree:
            yield link
        elif anchor and not (target.endswith('.md') and anchor in anchors_of(target)):
            yield link


def is_source_path(word, tree):
    """It begins with a folder of the tree, or ends as a source does. NAME is a placeholder."""
    if not re.fullmatch(r'\w[\w.*+-]*/[\w./*+-]*', word) or re.search(r'[A-Z]{2}|\.\.', word):
        return False
    if word.startswith(('build/', *NOT_OURS)):
        return False
    return word.split('/')[0] in tree or word.endswith(SOURCE_ENDINGS)


def missing_paths(page, tree):
    """A path may leave out its first folders, as in a table of what is under one."""
    for code in CODE.findall(read(page)):
        if not code.startswith('`') and not is_about_the_source(page):
            continue
        for word in re.split(r'[\s`"\'()=,:;]+', code):
            path = word.rstrip('/')
            if not is_source_path(word, tree) or path in tree:
                continue
            if not fnmatch.filter(tree, path) and not fnmatch.filter(tree, '*/' + path):
                yield word


def is_about_the_source(page):
    """The examples on other pages are of the user's files."""
    return page.startswith('doc/internals/') or not page.startswith('doc/')


def main():
    find_faults = {'links': broken_links, 'paths': missing_paths}[sys.argv[1]]
    os.chdir(sys.argv[2])
    tree = list_tree()
    pages = sorted(path for path in tree if path.endswith('.md'))
    faults = [f'{page}: {fault}' for page in pages for fault in find_faults(page, tree)]
    print(*faults, f'pages: {len(pages)}', sep='\n')
    return bool(faults) or not pages


sys.exit(main())
