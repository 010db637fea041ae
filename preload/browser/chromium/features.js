// Counts what a page is made of. `sheets` has the text of its linked style sheets, and `bytes` the
// size of all that it loaded. Names that the page's author made up are counted together, so that
// nothing of its content is returned.
({sheets, bytes}) => {
    const counts = new Map();
    const add = (name, count = 1) => counts.set(name, (counts.get(name) ?? 0) + count);

    const commonAttributes = new Set(
        ('action align alt async bgcolor border charset checked class colspan content d defer dir ' +
         'disabled fill for height hidden href id lang loading media method name onclick ' +
         'placeholder rel role rowspan src srcset style tabindex target title transform type ' +
         'valign value viewbox width').split(' '));
    const attributeName = name =>
        commonAttributes.has(name) ? name : name.match(/^(data|aria)-/)?.[1] ?? 'other';
    const tagName = element => {
        if (element instanceof SVGElement)
            return 'svg';
        const standard = element instanceof HTMLElement &&
            !(element instanceof HTMLUnknownElement) && !element.localName.includes('-');
        return standard ? element.localName : 'other';
    };

    let depth = 0;
    const pending = [[document.documentElement, 1]];
    while (pending.length) {
        const [element, level] = pending.pop();
        depth = Math.max(depth, level);
        add('nodes');
        add(`tag.${tagName(element)}`);
        for (const name of element.getAttributeNames())
            add(`attribute.${attributeName(name.toLowerCase())}`);
        for (let child = element.firstElementChild; child; child = child.nextElementSibling)
            pending.push([child, level + 1]);
    }
    add('depth', depth);

    const selectorPatterns = Object.entries({
        id: /#/, class: /\./, attribute: /\[/, element: /(^|[ >+~])[a-z]/, universal: /\*/,
        pseudo_class: /[^:]:[a-z]/, pseudo_element: /::/, descendant: /[^,>+~] [^>+~]/,
        child: />/, sibling: /[+~] /,
    });
    const addRules = rules => {
        for (const rule of rules) {
            add('rules');
            if (rule instanceof CSSStyleRule) {
                for (const [name, pattern] of selectorPatterns)
                    add(`selector.${name}`, Number(pattern.test(rule.selectorText)));
                for (const property of rule.style)
                    add(`property.${property.startsWith('--') ? 'custom' : property}`);
            }
            addRules(rule.cssRules ?? []);
        }
    };
    for (const sheet of [...document.styleSheets, ...document.adoptedStyleSheets]) {
        if (!sheet.href)
            addRules(sheet.cssRules);
    }
    for (const text of sheets) {
        const sheet = new CSSStyleSheet();
        sheet.replaceSync(text);
        addRules(sheet.cssRules);
    }

    add('kilobytes', Math.round((bytes + document.documentElement.outerHTML.length) / 1024));
    add('height', document.documentElement.scrollHeight);
    add('animations', document.getAnimations().filter(one => one.playState === 'running').length);
    return Object.fromEntries(counts);
}
